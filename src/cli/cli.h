/* The `sonde` command. */
#pragma once

/* `words` are the arguments after Sonde's own name, ended by NULL. Gives the exit status. */
int cli_run(char *const *words);
