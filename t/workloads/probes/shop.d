provider shop {
	probe open();
	probe order__placed(int id, char *item);
	probe wide(char, short, unsigned int, long, void *, int, int, int, int, int);
};

#pragma D attributes Evolving/Evolving/Common provider shop provider
