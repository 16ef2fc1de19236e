#include "dependence/callees.h"

#include <string.h>

static const char unary_names[] =
    " exp exp2 exp10 expm1 log log2 log10 log1p sqrt cbrt sin cos sincos tan asin acos atan sinh "
    "cosh tanh asinh acosh atanh erf erfc tgamma floor ceil trunc round rint nearbyint lround "
    "lrint ldexp __powidf2 __powisf2 ";
static const char binary_names[] = " pow atan2 hypot fmod remainder fmin fmax fdim cabs cexp ";

static const struct flow_instruction *instruction_at(const struct code_map *map,
                                                     struct code_place place) {
    return &map->functions.items[place.function].graph.instructions.items[place.instruction];
}

const char *callee_name(const struct code_map *map, struct code_place caller) {
    const char *name = code_map_callee(map, &map->functions.items[caller.function],
                                       &instruction_at(map, caller)->decoded);
    return name ? name : "an unnamed function";
}

bool callee_is_followed(const struct code_map *map, struct code_place caller,
                        struct code_place next) {
    const struct instruction *call = &instruction_at(map, caller)->decoded;
    if (next.instruction &&
        instruction_at(map, (struct code_place){next.function, next.instruction - 1})
                ->decoded.flow == FLOW_CALL &&
        call->target != instruction_at(map, next)->address)
        return false;
    if (!call->target || call->target == instruction_at(map, next)->address)
        return true;
    /* It went through a stub, or through a function that was not copied and that called back. */
    const char *name = callee_name(map, caller);
    const char *reached =
        map->result->functions.items[map->functions.items[next.function].function].name;
    size_t length = strlen(reached);
    return strncmp(name, reached, length) == 0 && (name[length] == '@' || name[length] == '(');
}

static bool is_listed(const char *list, const char *name, size_t length) {
    for (const char *word = list; (word = strchr(word, ' ')); word++)
        if (strncmp(word + 1, name, length) == 0 && word[length + 1] == ' ')
            return true;
    return false;
}

/* Vector variants are named like _ZGVdN4v_exp, older fast ones like __exp_finite, and those for
 * float end in f. */
unsigned callee_arity(const char *name) {
    const char *variant = strncmp(name, "_ZGV", strlen("_ZGV")) == 0 ? strchr(name + 1, '_') : NULL;
    name = variant ? variant + 1 : name;
    const char *finite = strstr(name, "_finite");
    name += finite && strncmp(name, "__", 2) == 0 && finite > name + 2 ? 2 : 0;
    size_t length = finite ? (size_t)(finite - name) : strcspn(name, "@");
    for (size_t cut = 0; cut < length && cut <= (name[length - 1] == 'f'); cut++) {
        if (is_listed(unary_names, name, length - cut))
            return 1;
        if (is_listed(binary_names, name, length - cut))
            return 2;
    }
    return 0;
}

enum combination callee_combination(const char *name) {
    size_t length = strcspn(name, "@");
    if (is_listed(" fmax fmaxf ", name, length))
        return COMBINE_MAXIMUM;
    return is_listed(" fmin fminf ", name, length) ? COMBINE_MINIMUM : COMBINE_OTHER;
}
