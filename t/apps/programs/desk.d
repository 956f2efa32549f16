provider desk {
	probe session-start(id_t id);
	probe query__done(int length, char *text);
};

#pragma D attributes Evolving/Evolving/Common provider desk provider
#pragma D attributes Private/Private/Common provider desk module
