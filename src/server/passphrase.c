#include "server/passphrase.h"

#include "base/file.h"
#include "server/private_folder.h"

#include <errno.h>
#include <sodium.h>
#include <string.h>
#include <unistd.h>

#define PASSES 3
#define MEMORY_BYTES (64 << 20)
enum {
    LEAST_CHARACTERS = 8,
    MOST_CHARACTERS = 1000,
};

struct hash {
    char text[crypto_pwhash_argon2id_STRBYTES];
};

static bool read_hash(const char *path, struct hash *hash) {
    CLEANUP(buffer_deinit) struct buffer content = {0};
    *hash = (struct hash){0};
    if (!file_read(path, sizeof(hash->text) - 1, &content))
        return false;
    const char *line = buffer_text(&content);
    memcpy(hash->text, line, strcspn(line, "\n"));
    return crypto_pwhash_argon2id_str_needs_rehash(hash->text, PASSES, MEMORY_BYTES) >= 0;
}

struct error *passphrase_prepare(const char *path, bool reset) {
    if (reset && unlink(path) != 0 && errno != ENOENT)
        return error_failure("cannot delete '%s' (%s); remove it yourself", path, strerror(errno));
    if (access(path, F_OK) == 0 && !passphrase_exists(path))
        return error_failure("'%s' is damaged; start with --reset-passphrase to set a new one",
                             path);
    return NULL;
}

bool passphrase_exists(const char *path) {
    struct hash hash;
    return read_hash(path, &hash);
}

struct error *passphrase_set(const char *path, const char *passphrase) {
    size_t characters = 0;
    for (const char *at = passphrase; *at; at++)
        characters += (*at & 0xc0) != 0x80;
    if (characters < LEAST_CHARACTERS || characters > MOST_CHARACTERS)
        return error_usage("the passphrase is too %s; give one of %d to %d characters",
                           characters < LEAST_CHARACTERS ? "short" : "long", LEAST_CHARACTERS,
                           MOST_CHARACTERS);
    struct hash hash;
    if (crypto_pwhash_argon2id_str(hash.text, passphrase, strlen(passphrase), PASSES, MEMORY_BYTES))
        return error_failure("hashing the passphrase needs 64 MB of memory; free some, and retry");
    AUTO_FREE char *line = memory_format("%s\n", hash.text);
    return private_folder_write(path, line);
}

bool passphrase_matches(const char *path, const char *passphrase) {
    struct hash hash;
    return read_hash(path, &hash) &&
           crypto_pwhash_argon2id_str_verify(hash.text, passphrase, strlen(passphrase)) == 0;
}
