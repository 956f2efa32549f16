/* player.h - gives the VM again what a recorder saw it get. */
#pragma once

#include "backend-tracefs/engine/backend.h"
#include "dcore/compile.h"

/* For a backend whose recording has additions. */
struct player *player_create(struct backend *backend, struct diag *diag);
void player_free(struct player *player);

void player_offer(struct player *player, struct compile_request *request);
struct host *player_host(struct player *player);
const char *player_time_zone(const struct player *player);
int player_cpu_count(const struct player *player);
/* Whether it answers for the probe's firings, so that no table or tap need. */
bool player_answers_for(const struct player *player, const struct probe *probe);
/* Refuses a program that needs more of those than the recording has. */
int player_plan(struct player *player, struct plan *plan, struct diag *diag);

/* Once the plan has its VM and printer. Gives the time of BEGIN. */
uint64_t player_start(struct player *player, struct diag *diag);
/* Its entries, as records that it runs itself. */
struct record_source *player_source(struct player *player);
/* Runs what came between exit() and END. Gives the time of END, if the replay has come that far. */
void player_stop(struct player *player, uint64_t *time, struct diag *diag);
