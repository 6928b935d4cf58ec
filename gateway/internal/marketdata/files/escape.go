package files

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/tickside/tickside/api"
)

// unfitInName matches what some system forbids in a file's name, and what would hide the file.
var unfitInName = regexp.MustCompile(`^[.~]|[/\\:*?"<>|%\x00-\x1f\x7f]`)

// Name is that of a CSV file that is served as a symbol: BTC%2FUSD_1D.csv for BTC/USD.
func Name(symbol string, timeframe api.Timeframe) string {
	escaped := unfitInName.ReplaceAllStringFunc(symbol, func(unfit string) string {
		return fmt.Sprintf("%%%02X", unfit[0])
	})
	// Some file systems ignore letter case, and would take 1M for 1m.
	return escaped + "_" + strings.Replace(timeframe.String(), "M", "mo", 1) + ".csv"
}

// unescape leaves a name as it is if its percent signs are not escapes.
func unescape(stem string) string {
	if unescaped, err := url.PathUnescape(stem); err == nil {
		return unescaped
	}
	return stem
}
