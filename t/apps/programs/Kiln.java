/** Stays in a compiled method that makes system calls, until the file "go" has gone. */
public class Kiln {
	static boolean fire(java.io.File file) {
		return file.exists();
	}

	public static void main(String[] arguments) throws Exception {
		System.out.println("ready");
		while (fire(new java.io.File("go")))
			Thread.sleep(50);
	}
}
