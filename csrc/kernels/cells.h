/* The cells of a text file: converting numbers, and numbering the distinct texts. */

enum { MAX_DECIMAL_BYTES = 64, MAX_MANTISSA_DIGITS = 19, MAX_FAST_EXPONENT = 22 };

/* Append the digits at `cursor` to `mantissa`, which may wrap around, and return their end. */
INLINE const uint8_t *read_digits(const uint8_t *cursor, const uint8_t *end, uint64_t *mantissa)
{
    uint64_t value = *mantissa;
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    for (uint64_t word; end - cursor >= 8; cursor += 8) { /* eight digits in three products */
        memcpy(&word, cursor, 8);
        word -= 0x3030303030303030u;
        if ((word | (word + 0x7676767676767676u)) & 0x8080808080808080u)
            break;
        word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FFu;
        word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFFu;
        value = 100000000 * value + (uint32_t)(word * 10000 + (word >> 32));
    }
#endif
    for (; cursor < end && (uint8_t)(*cursor - '0') < 10; cursor++)
        value = 10 * value + (*cursor - '0');
    *mantissa = value;
    return cursor;
}

/* The correctly rounded mantissa * 10^exponent, or NaN where that needs more precision. */
INLINE double scale_mantissa(uint64_t mantissa, int exponent)
{
    static const double powers[MAX_FAST_EXPONENT + 1] = {
        1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
        1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if (abs(exponent) > MAX_FAST_EXPONENT)
        return NAN;
    const double power = powers[abs(exponent)];
    if (FLT_EVAL_METHOD == 0 && mantissa >> DBL_MANT_DIG == 0) /* exact operands: one rounding */
        return exponent < 0 ? (int64_t)mantissa / power : (int64_t)mantissa * power;
    /* Rounding twice is correct if the first rounding's error cannot change the second. */
    const long double value =
        exponent < 0 ? (long double)mantissa / power : (long double)mantissa * power;
    const double low = value * (1 - 2 * LDBL_EPSILON), high = value * (1 + 2 * LDBL_EPSILON);
    return low == high ? low : NAN;
}

/* Any digits * 10^exponent. strtod gets no decimal mark, which would depend on the locale. */
static double scale_digits(const uint8_t *cursor, const uint8_t *end, int mark, int exponent)
{
    char buffer[MAX_DECIMAL_BYTES + 16], *out = buffer;
    for (; cursor < end; cursor++)
        if (*cursor != mark)
            *out++ = (char)*cursor;
    *out++ = 'e';
    *out++ = exponent < 0 ? '-' : '+';
    for (int divisor = 10000; divisor; divisor /= 10)
        *out++ = (char)('0' + abs(exponent) / divisor % 10);
    *out = '\0';
    return strtod(buffer, NULL);
}

INLINE double parse_decimal(const uint8_t *cursor, const uint8_t *end, int mark)
{
    if (end - cursor > MAX_DECIMAL_BYTES)
        return NAN;
    if (end - cursor > 1 && *cursor == '"' && end[-1] == '"')
        cursor++, end--;
    while (cursor < end && *cursor == ' ')
        cursor++;
    while (cursor < end && end[-1] == ' ')
        end--;
    if (cursor == end)
        return NAN;
    const int is_negative = *cursor == '-';
    const uint8_t *const digits = cursor + (is_negative | (*cursor == '+'));
    uint64_t mantissa = 0;
    cursor = read_digits(digits, end, &mantissa);
    intptr_t n_digits = cursor - digits;
    int exponent = 0;
    if (cursor < end && *cursor == mark) {
        const uint8_t *const fraction = cursor + 1;
        cursor = read_digits(fraction, end, &mantissa);
        n_digits += cursor - fraction;
        exponent = (int)(fraction - cursor);
    }
    const uint8_t *const digits_end = cursor;
    if (end - cursor > 1 && (*cursor | 0x20) == 'e') {
        const int sign = cursor[1] == '-' ? -1 : 1;
        cursor += 1 + (end - cursor > 2 && (cursor[1] == '-' || cursor[1] == '+'));
        int magnitude = 0; /* it saturates far beyond the range of a double */
        for (; cursor < end && (uint8_t)(*cursor - '0') < 10; cursor++)
            magnitude = (int)min_intptr(10 * magnitude + (*cursor - '0'), 9999);
        exponent += sign * magnitude;
    }
    if (cursor < end || !n_digits)
        return NAN;
    for (cursor = digits; n_digits > MAX_MANTISSA_DIGITS && (*cursor == '0' || *cursor == mark);)
        n_digits -= *cursor++ == '0';
    double value = n_digits <= MAX_MANTISSA_DIGITS ? scale_mantissa(mantissa, exponent) : NAN;
    if (isnan(value))
        value = scale_digits(digits, digits_end, mark, exponent);
    return value * (1 - 2 * is_negative);
}

/* The value of each cell text[starts[i]:ends[i]], or NaN. `mark` is -1 for no decimal mark. */
static void parse_decimals(const uint8_t *text, const intptr_t *starts, const intptr_t *ends,
                           intptr_t n_cells, int mark, double *out)
{
    for (intptr_t i = 0; i < n_cells; i++)
        out[i] = parse_decimal(text + starts[i], text + ends[i], mark);
}

/* Write each cell's code, adding new cells to the vocabulary. Return the number of cells done,
 * which is below n_cells if the vocabulary is full. `text` has 8 bytes after the last cell. */
static intptr_t encode_cells(hl_vocabulary *vocabulary, const uint8_t *text, const intptr_t *starts,
                             const intptr_t *ends, intptr_t n_cells, int32_t *codes)
{
    /* Loaded at the offset 8 - n, this sets all but a word's first n bytes, in either byte order.
     */
    static const uint8_t padding[16] = {0,   0,   0,   0,   0,   0,   0,   0,
                                        255, 255, 255, 255, 255, 255, 255, 255};
    uint64_t *const words = (uint64_t *)vocabulary->words;
    intptr_t *const offsets = vocabulary->offsets;
    int32_t *const slots = vocabulary->slots;
    const intptr_t n_slots = (intptr_t)1 << vocabulary->slot_bits;
    for (intptr_t i = 0; i < n_cells; i++) {
        const intptr_t length = ends[i] - starts[i], n_words = length / 8 + 1;
        const intptr_t count = vocabulary->count, n_used = offsets[count];
        if (count >= n_slots / 2 || n_used + n_words > vocabulary->max_words)
            return i;
        uint64_t *const cell = words + n_used, hash = 0; /* it stays there if it is new */
        for (intptr_t w = 0; w < n_words; w++) {
            uint64_t word, mask;
            memcpy(&word, text + starts[i] + 8 * w, 8);
            memcpy(&mask, padding + 8 - min_intptr(length - 8 * w, 8), 8);
            cell[w] = word | mask;
            hash = ((hash ^ hash >> 32) + cell[w]) * 0x9E3779B97F4A7C15u;
        }
        intptr_t slot = (intptr_t)(hash >> (64 - vocabulary->slot_bits));
        for (; slots[slot] >= 0; slot = (slot + 1) & (n_slots - 1)) {
            const uint64_t *const known = words + offsets[slots[slot]];
            intptr_t w = 0; /* the padding differs from text, so this stops within the shorter */
            while (w < n_words && known[w] == cell[w])
                w++;
            if (w == n_words)
                break;
        }
        if (slots[slot] < 0) {
            slots[slot] = (int32_t)count;
            offsets[++vocabulary->count] = n_used + n_words;
        }
        codes[i] = slots[slot];
    }
    return n_cells;
}
