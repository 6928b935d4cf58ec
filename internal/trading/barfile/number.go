package barfile

import (
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tickside/tickside/internal/platform/decimalscan"
)

var decimalMarks = map[string]byte{"point": '.', "comma": ','}

// number is a cell read as a price or a volume.
type number struct {
	value     float64
	decimals  int
	mark      byte // the decimal mark that the text implies; 0 if it has no point or comma
	ambiguous bool // as in 1.234: if mark is not the file's, the value is 1000 times greater
}

// parseNumber reads a finite number. Only volumes may end in K, M or B.
func parseNumber(text string, isVolume bool) (number, bool) {
	if n, ok := parsePlainNumber(text); ok {
		return n, true
	}
	return parseDecoratedNumber(text, isVolume)
}

// parsePlainNumber reads digits with at most one point or comma, which is what nearly all cells hold.
func parsePlainNumber(text string) (number, bool) {
	value, whole, length := decimalscan.Scan(text, ',')
	if whole == 0 || length < len(text) || value > math.MaxFloat64 {
		return number{}, false
	}
	if whole == length {
		return number{value: value}, true
	}
	decimals := length - whole - 1
	return number{value, decimals, text[whole], couldBeGrouped(text[:whole], decimals)}, true
}

func couldBeGrouped(whole string, decimals int) bool {
	return decimals == 3 && len(whole) >= 1 && len(whole) <= 3 && whole[0] != '0'
}

// parseDecoratedNumber reads signs, currencies, digit groups, exponents and scales.
func parseDecoratedNumber(text string, isVolume bool) (number, bool) {
	text, negative := cutSign(trimCurrency(text))
	text = trimCurrency(text)
	end := strings.LastIndexAny(text, "0123456789") + 1
	scale := 0
	if suffix := strings.TrimSpace(text[end:]); suffix != "" {
		scale = volumeScales[strings.ToLower(suffix)]
		if scale == 0 || !isVolume {
			return number{}, false
		}
	}
	text = text[:end]
	hasExponent := false
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		exponent, err := strconv.ParseInt(text[at+1:], 10, 8)
		if err != nil {
			return number{}, false
		}
		text, scale, hasExponent = text[:at], scale+int(exponent), true
	}
	whole, fraction, mark := splitAtMark(text)
	digits, ok := ungroup(whole, mark)
	if !ok || digits+fraction == "" || fraction != "" && !allDigits(fraction) {
		return number{}, false
	}
	value, err := strconv.ParseFloat(digits+"."+fraction+"e"+strconv.Itoa(scale), 64)
	if negative && value != 0 {
		value = -value
	}
	doubtful := !hasExponent && couldBeGrouped(whole, len(fraction))
	return number{value, max(len(fraction)-scale, 0), mark, doubtful}, err == nil
}

var volumeScales = map[string]int{"k": 3, "m": 6, "mio": 6, "mio.": 6, "b": 9, "bn": 9, "mrd": 9, "mrd.": 9, "t": 12}

var currencyNames = []string{
	"US$", "R$", "A$", "C$", "HK$", "Rs.", "Rs", "zł", "kr", "USD", "EUR", "GBP", "JPY", "CHF", "INR", "CAD", "AUD",
}

func trimCurrency(text string) string {
	text = strings.TrimSpace(text)
	if text != "" && isDigit(text[0]) && isDigit(text[len(text)-1]) {
		return text
	}
	for _, name := range currencyNames {
		text = strings.TrimSuffix(strings.TrimPrefix(text, name), name)
	}
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Sc, r) })
}

func cutSign(text string) (rest string, negative bool) {
	switch sign, size := utf8.DecodeRuneInString(text); {
	case sign == '-' || sign == '−':
		return text[size:], true
	case sign == '(' && strings.HasSuffix(text, ")"):
		return text[1 : len(text)-1], true
	}
	return strings.TrimPrefix(text, "+"), false
}

// splitAtMark takes the last point or comma as the decimal mark, unless it
// repeats: then it groups digits, and the mark must be the other one.
func splitAtMark(text string) (whole, fraction string, mark byte) {
	at := strings.LastIndexAny(text, ".,")
	if at < 0 {
		return text, "", 0
	}
	if strings.IndexByte(text, text[at]) < at {
		return text, "", otherMark(text[at])
	}
	return text[:at], text[at+1:], text[at]
}

func otherMark(mark byte) byte {
	if mark == '.' {
		return ','
	}
	return '.'
}

// ungroup strips the separators from 1,234,567, 1 234, 1'234 or India's 12,34,567.
func ungroup(whole string, mark byte) (string, bool) {
	if whole == "" || allDigits(whole) {
		return whole, true
	}
	separator, _ := utf8.DecodeRuneInString(strings.TrimLeft(whole, "0123456789"))
	if separator == rune(mark) || !strings.ContainsRune(".,'’ \u00a0\u202f\u2009", separator) {
		return "", false
	}
	groups := strings.Split(whole, string(separator))
	for i, group := range groups {
		shortest := 2
		switch i {
		case 0:
			shortest = 1
		case len(groups) - 1:
			shortest = 3
		}
		if !allDigits(group) || len(group) < shortest || len(group) > 3 {
			return "", false
		}
	}
	return strings.Join(groups, ""), whole[0] != '0'
}

// isNull reports whether a cell says "no value".
func isNull(text string) bool {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "", "null", "nan", "na", "n/a", "#n/a", "<na>", "none", "nil", "-", "--", "–", "—", ".", `\n`:
		return true
	}
	return false
}

func isNumber(text string) bool {
	_, ok := parseNumber(text, false)
	return ok
}
