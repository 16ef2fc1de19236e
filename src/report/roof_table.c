#include "report/roof_table.h"

#include "analysis/roofline.h"

#include <math.h>

union cell roof_table_figure(double value, int digits) {
    if (!(value > 0) || isinf(value))
        return cell_number(CELL_BLANK);
    char text[32];
    snprintf(text, sizeof text, "%.*e", digits - 1, value);
    return cell_number(real_to_bits(strtod(text, NULL)));
}

void roof_table_warn(struct table *table, const struct result *result) {
    bool is_disturbed = false;
    VECTOR_FOR_EACH (roof, &result->roofs)
        is_disturbed |= roof->is_disturbed != 0;
    if (!roofline_has_roofs(result))
        table_warn(table, "this result has no roofs; 'sonde collect roofline' measures them");
    else if (is_disturbed)
        table_warn(table, "the machine was busy while its roofs were measured, so they may be off; "
                          "collect with --measure-roofs when it is idle");
}
