#include "viz/top/terminal.h"

#include <curses.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <term.h>
#include <unistd.h>

#include "dcore/output/stream.h"

enum {
	OWN_COLOUR = -1, /* the terminal's */
	ESCAPE_DELAY_MS = 100,
	LAST_WORDS_MS = 1000 /* how long a dying process waits for a stalled terminal */
};

static const struct {
	short text, background;
	attr_t with_colour, without;
} styles[STYLES] = {
	[STYLE_PLAIN] = { OWN_COLOUR, OWN_COLOUR, A_NORMAL, A_NORMAL },
	[STYLE_STRONG] = { OWN_COLOUR, OWN_COLOUR, A_BOLD, A_BOLD },
	[STYLE_TITLE] = { COLOR_WHITE, COLOR_BLUE, A_BOLD, A_REVERSE },
	[STYLE_HEADING] = { COLOR_BLACK, COLOR_GREEN, A_NORMAL, A_UNDERLINE | A_BOLD },
	[STYLE_CHOSEN] = { COLOR_BLACK, COLOR_CYAN, A_NORMAL, A_REVERSE },
	[STYLE_WARNING] = { COLOR_RED, OWN_COLOUR, A_BOLD, A_BOLD },
	[STYLE_GRAPH] = { COLOR_CYAN, OWN_COLOUR, A_NORMAL, A_NORMAL },
	[STYLE_HEAT] = { COLOR_BLUE, OWN_COLOUR, A_BOLD, A_NORMAL },
	[STYLE_HEAT + 1] = { COLOR_GREEN, OWN_COLOUR, A_NORMAL, A_NORMAL },
	[STYLE_HEAT + 2] = { COLOR_YELLOW, OWN_COLOUR, A_NORMAL, A_NORMAL },
	[STYLE_HEAT + 3] = { COLOR_RED, OWN_COLOUR, A_NORMAL, A_NORMAL },
};

bool terminal_has_screen(void)
{
	int error;

	if (!isatty(STDOUT_FILENO) || setupterm(NULL, STDOUT_FILENO, &error) == ERR)
		return false;

	bool can_move = cursor_address != NULL;

	del_curterm(cur_term);
	return can_move;
}

static sigset_t screen_signals(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGTSTP);
	sigaddset(&signals, SIGWINCH);
	return signals;
}

static void never_called(UNUSED int signal)
{
}

void terminal_claim_signals(struct terminal *terminal)
{
	sigset_t signals = screen_signals();
	struct sigaction interrupt;

	pthread_sigmask(SIG_BLOCK, &signals, &terminal->mask_before);
	/* ncurses leaves a signal alone if it has a handler. */
	sigaction(SIGTSTP, &(struct sigaction){ .sa_handler = never_called },
		  &terminal->stop_before);
	sigaction(SIGINT, NULL, &interrupt);
	sigaction(SIGQUIT, &interrupt, &terminal->quit_before);
}

void terminal_release_signals(struct terminal *terminal)
{
	sigaction(SIGQUIT, &terminal->quit_before, NULL);
	sigaction(SIGTSTP, &terminal->stop_before, NULL);
	pthread_sigmask(SIG_SETMASK, &terminal->mask_before, NULL);
}

static bool start_colours(void)
{
	if (*(getenv("NO_COLOR") ?: "") || !has_colors() || start_color() == ERR ||
	    use_default_colors() == ERR)
		return false;
	for (int style = 0; style < STYLES; style++)
		init_pair(style + 1, styles[style].text, styles[style].background);
	return true;
}

static void mask_signal(int how, int signal)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, signal);
	pthread_sigmask(how, &signals, NULL);
}

/* In the background, this stops the process until it is given the terminal. */
static void await_foreground(void)
{
	mask_signal(SIG_UNBLOCK, SIGTTOU);
	tcdrain(STDOUT_FILENO);
}

static bool is_stalled(int milliseconds)
{
	return poll(&(struct pollfd){ STDOUT_FILENO, POLLOUT, 0 }, 1, milliseconds) == 0;
}

static int write_byte(int byte)
{
	return (int)write(STDOUT_FILENO, &(char){ (char)byte }, 1);
}

/* endwin() would trust a heap that may be damaged, and a screen that may be half drawn. */
static void restore_and_die(int signal)
{
	const char *const sequences[] = { exit_attribute_mode, cursor_normal, keypad_local,
					  exit_ca_mode };

	if (!isendwin() && !is_stalled(LAST_WORDS_MS)) {
		for (size_t i = 0; i < COUNT_OF(sequences); i++)
			tputs(sequences[i], 1, write_byte);
		reset_shell_mode();
	}
	raise(signal);
}

/* For each signal that ends a process, unless somebody has another use for it. */
static void replace_fatal_handlers(sighandler_t old, sighandler_t new)
{
	static const int fatal[] = { SIGILL,  SIGTRAP, SIGABRT, SIGBUS,	 SIGFPE,  SIGUSR1,
				     SIGSEGV, SIGUSR2, SIGALRM, SIGXCPU, SIGXFSZ, SIGVTALRM,
				     SIGPROF, SIGIO,   SIGPWR,	SIGSYS };
	struct sigaction now;

	for (size_t i = 0; i < COUNT_OF(fatal); i++)
		if (sigaction(fatal[i], NULL, &now) == 0 && now.sa_handler == old)
			sigaction(
				fatal[i],
				&(struct sigaction){ .sa_handler = new, .sa_flags = SA_RESETHAND },
				NULL);
}

int terminal_open(struct terminal *terminal, struct diag *diag)
{
	await_foreground();
	terminal->keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
	if (!terminal->keyboard)
		return diag_errno(diag, "--top cannot read keys from /dev/tty");
	terminal->screen = newterm(NULL, stdout, terminal->keyboard);
	if (!terminal->screen)
		return diag_fail(diag, "--top cannot use this terminal");
	replace_fatal_handlers(SIG_DFL, restore_and_die);
	cbreak();
	noecho();
	nonl();
	curs_set(0);
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	terminal->has_colour = start_colours();
	getmaxyx(stdscr, terminal->height, terminal->width);
	return 0;
}

void terminal_close(struct terminal *terminal)
{
	if (terminal->screen) {
		endwin();
		replace_fatal_handlers(restore_and_die, SIG_DFL);
		delscreen(terminal->screen);
	}
	if (terminal->keyboard && terminal->keyboard != stdin)
		fclose(terminal->keyboard);
	terminal->screen = NULL;
	terminal->keyboard = NULL;
}

/* ncurses never gives up a write, so this does to the terminal what typing Ctrl-C would. */
void terminal_unblock(void)
{
	if (!is_stalled(OUTPUT_PATIENCE_SECONDS * 1000))
		return;
	tcflush(STDOUT_FILENO, TCOFLUSH);
	/* TCOON undoes a Ctrl-S only after a TCOOFF. */
	tcflow(STDOUT_FILENO, TCOOFF);
	tcflow(STDOUT_FILENO, TCOON);
}

/* Returns when the process is continued. */
static void suspend(struct terminal *terminal)
{
	struct sigaction own;

	endwin();
	sigaction(SIGTSTP, &terminal->stop_before, &own);
	raise(SIGTSTP);
	mask_signal(SIG_UNBLOCK, SIGTSTP);
	mask_signal(SIG_BLOCK, SIGTSTP);
	sigaction(SIGTSTP, &own, NULL);
	await_foreground();
	refresh();
}

int terminal_read_key(struct terminal *terminal)
{
	sigset_t signals = screen_signals();
	int signal = sigtimedwait(&signals, NULL, &(struct timespec){ 0 });
	struct winsize size;

	if (signal == SIGTSTP)
		suspend(terminal);
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0)
		return KEY_EXIT;
	if (signal < 0)
		return getch();
	/* A serial line may have no size. */
	if (size.ws_row && size.ws_col)
		resize_term(size.ws_row, size.ws_col);
	getmaxyx(stdscr, terminal->height, terminal->width);
	return KEY_RESIZE;
}

void terminal_put(const struct terminal *terminal, int line, int column, enum style style,
		  const char *cells)
{
	attrset(terminal->has_colour ? COLOR_PAIR(style + 1) | styles[style].with_colour
				     : styles[style].without);
	mvaddstr(line, column, cells);
}
