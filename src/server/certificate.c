#include "server/certificate.h"

#include "base/file.h"
#include "base/notice.h"
#include "server/private_folder.h"

#include <arpa/inet.h>
#include <errno.h>
#include <gnutls/x509.h>
#include <sodium.h>
#include <string.h>
#include <unistd.h>

enum {
    FILE_LIMIT = 1 << 20,
    DAY_S = 24 * 60 * 60,
    LIFETIME_DAYS = 820, /* Apple's systems refuse more than 825 */
};

#define TRY_GNUTLS(call)                                                                           \
    do {                                                                                           \
        int try_code = (call);                                                                     \
        if (try_code < 0)                                                                          \
            return error_failure("cannot make a certificate (%s); give one with "                  \
                                 "--tls-certificate",                                              \
                                 gnutls_strerror(try_code));                                       \
    } while (0)

struct parts {
    gnutls_certificate_credentials_t credentials;
    gnutls_x509_crt_t certificate;
    gnutls_x509_privkey_t key;
};

static void parts_deinit(struct parts *parts) {
    if (parts->credentials)
        gnutls_certificate_free_credentials(parts->credentials);
    if (parts->certificate)
        gnutls_x509_crt_deinit(parts->certificate);
    if (parts->key)
        gnutls_x509_privkey_deinit(parts->key);
}

void certificate_deinit(struct certificate *certificate) {
    buffer_deinit(&certificate->chain);
    buffer_deinit(&certificate->key);
    buffer_deinit(&certificate->fingerprint);
    *certificate = (struct certificate){0};
}

static gnutls_datum_t as_datum(struct buffer *pem) {
    char *text = buffer_text(pem);
    return (gnutls_datum_t){(unsigned char *)text, (unsigned)strlen(text)};
}

static struct error *read_pem(const char *path, struct buffer *content) {
    if (file_read(path, FILE_LIMIT, content))
        return NULL;
    return error_failure("cannot read '%s' (%s); name a PEM file that you may read", path,
                         strerror(errno));
}

static struct error *check_key(struct certificate *certificate, struct parts *parts,
                               const char *chain_path, const char *key_path) {
    gnutls_datum_t chain = as_datum(&certificate->chain), key = as_datum(&certificate->key);
    int code = gnutls_certificate_allocate_credentials(&parts->credentials);
    if (code >= 0)
        code = gnutls_certificate_set_x509_key_mem(parts->credentials, &chain, &key,
                                                   GNUTLS_X509_FMT_PEM);
    if (code == GNUTLS_E_CERTIFICATE_KEY_MISMATCH)
        return error_failure("the key in '%s' does not belong to the certificate in '%s'; give "
                             "its own key with --tls-certificate-key",
                             key_path, chain_path);
    if (code < 0)
        return error_failure("'%s' holds no usable key (%s); give an unencrypted PEM key with "
                             "--tls-certificate-key",
                             key_path, gnutls_strerror(code));
    return NULL;
}

struct error *certificate_load(struct certificate *certificate, const char *chain_path,
                               const char *key_path) {
    certificate_deinit(certificate);
    TRY(read_pem(chain_path, &certificate->chain));
    TRY(read_pem(key_path, &certificate->key));

    CLEANUP(parts_deinit) struct parts parts = {0};
    gnutls_datum_t chain = as_datum(&certificate->chain);
    uint8_t digest[32];
    size_t size = sizeof(digest);
    if (gnutls_x509_crt_init(&parts.certificate) < 0 ||
        gnutls_x509_crt_import(parts.certificate, &chain, GNUTLS_X509_FMT_PEM) < 0 ||
        gnutls_x509_crt_get_fingerprint(parts.certificate, GNUTLS_DIG_SHA256, digest, &size) < 0)
        return error_failure("'%s' holds no certificate; give one in PEM form, which has the line "
                             "BEGIN CERTIFICATE",
                             chain_path);
    if (gnutls_x509_crt_get_expiration_time(parts.certificate) < time(NULL))
        return error_failure("the certificate in '%s' has expired; renew it", chain_path);
    TRY(check_key(certificate, &parts, chain_path, key_path));
    for (size_t i = 0; i < size; i++)
        buffer_format(&certificate->fingerprint, "%s%02X", i ? ":" : "", digest[i]);
    return NULL;
}

static struct error *set_names(gnutls_x509_crt_t certificate, const char *host) {
    static const char title[] = "Sonde";
    const uint32_t loopback = htonl(INADDR_LOOPBACK);
    const struct {
        gnutls_x509_subject_alt_name_t type;
        const void *bytes;
        size_t size;
    } names[] = {
        {GNUTLS_SAN_DNSNAME, "localhost", strlen("localhost")},
        {GNUTLS_SAN_DNSNAME, host, strlen(host)},
        {GNUTLS_SAN_IPADDRESS, &loopback, sizeof(loopback)},
        {GNUTLS_SAN_IPADDRESS, &in6addr_loopback, sizeof(in6addr_loopback)},
    };
    TRY_GNUTLS(gnutls_x509_crt_set_dn_by_oid(certificate, GNUTLS_OID_X520_COMMON_NAME, 0, title,
                                             strlen(title)));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        TRY_GNUTLS(gnutls_x509_crt_set_subject_alt_name(certificate, names[i].type, names[i].bytes,
                                                        (unsigned)names[i].size,
                                                        GNUTLS_FSAN_APPEND));
    return NULL;
}

static struct error *sign_new(struct parts *parts, const char *host) {
    TRY_GNUTLS(gnutls_x509_privkey_init(&parts->key));
    TRY_GNUTLS(gnutls_x509_privkey_generate(parts->key, GNUTLS_PK_ECDSA,
                                            GNUTLS_CURVE_TO_BITS(GNUTLS_ECC_CURVE_SECP256R1), 0));
    TRY_GNUTLS(gnutls_x509_crt_init(&parts->certificate));
    gnutls_x509_crt_t certificate = parts->certificate;
    uint8_t serial[16] = {1}; /* a positive number, with no leading zero */
    randombytes_buf(serial + 1, sizeof(serial) - 1);
    time_t now = time(NULL);
    TRY_GNUTLS(gnutls_x509_crt_set_version(certificate, 3));
    TRY_GNUTLS(gnutls_x509_crt_set_serial(certificate, serial, sizeof(serial)));
    TRY_GNUTLS(gnutls_x509_crt_set_activation_time(certificate, now - DAY_S));
    TRY_GNUTLS(
        gnutls_x509_crt_set_expiration_time(certificate, now + (time_t)LIFETIME_DAYS * DAY_S));
    TRY_GNUTLS(gnutls_x509_crt_set_key(certificate, parts->key));
    TRY_GNUTLS(gnutls_x509_crt_set_basic_constraints(certificate, 0, -1));
    TRY_GNUTLS(gnutls_x509_crt_set_key_usage(certificate, GNUTLS_KEY_DIGITAL_SIGNATURE));
    TRY_GNUTLS(gnutls_x509_crt_set_key_purpose_oid(certificate, GNUTLS_KP_TLS_WWW_SERVER, 0));
    TRY(set_names(certificate, host));
    TRY_GNUTLS(gnutls_x509_crt_sign2(certificate, certificate, parts->key, GNUTLS_DIG_SHA256, 0));
    return NULL;
}

/* One file holds both, so that servers which start together cannot mix their halves. */
static struct error *make_pem(const char *host, struct buffer *pem) {
    CLEANUP(parts_deinit) struct parts parts = {0};
    TRY(sign_new(&parts, host));
    gnutls_datum_t text;
    TRY_GNUTLS(gnutls_x509_crt_export2(parts.certificate, GNUTLS_X509_FMT_PEM, &text));
    buffer_append(pem, text.data, text.size);
    gnutls_free(text.data);
    TRY_GNUTLS(gnutls_x509_privkey_export2(parts.key, GNUTLS_X509_FMT_PEM, &text));
    buffer_append(pem, text.data, text.size);
    gnutls_free(text.data);
    return NULL;
}

struct error *certificate_load_own(struct certificate *certificate, const char *folder,
                                   const char *host) {
    AUTO_FREE char *path = memory_format("%s/certificate.pem", folder);
    struct error *unusable = certificate_load(certificate, path, path);
    if (!unusable)
        return NULL;
    error_destroy(unusable);
    if (access(path, F_OK) == 0)
        notice("warning: '%s' has expired or is damaged, so a new certificate replaces it", path);
    CLEANUP(buffer_deinit) struct buffer pem = {0};
    TRY(make_pem(host, &pem));
    TRY(private_folder_write(path, buffer_text(&pem)));
    return certificate_load(certificate, path, path);
}
