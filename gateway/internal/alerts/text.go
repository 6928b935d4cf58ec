package alerts

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
)

// maxProblemBytes bounds a stored problem, so that any alert fits in a reply.
const maxProblemBytes = 300

// rounded keeps 12 significant digits, which drops the float error of a split's division.
func rounded(price float64) float64 {
	value, _ := strconv.ParseFloat(strconv.FormatFloat(price, 'g', 12, 64), 64) // it has just been formatted
	return value
}

func decimalOf(price float64) api.Decimal { return decimal.NewFromFloat(rounded(price)) }

func timeText(at int64) string { return time.Unix(at, 0).UTC().Format("2006-01-02 15:04 UTC") }

// timeOf gives the zero time for 0.
func timeOf(at int64) time.Time {
	if at == 0 {
		return time.Time{}
	}
	return time.Unix(at, 0).UTC()
}

func shorten(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return strings.ToValidUTF8(text[:bytes], "") + "…"
}

// listSome names the first few symbols, and counts the rest.
func listSome(symbols []string) string {
	const named = 3
	if len(symbols) <= named {
		return strings.Join(symbols, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(symbols[:named], ", "), len(symbols)-named)
}
