package mt4

import (
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/tickside/tickside/gateway/internal/broker"
)

// A balance entry has only the broker's comment to say what it is.
var (
	transferWords = regexp.MustCompile(`(?i)deposit|withdraw|transfer|credit|bonus|payout|wire`)
	chargeWords   = []struct {
		reason string
		words  *regexp.Regexp
	}{
		{broker.DividendReason, regexp.MustCompile(`(?i)dividend|\bdiv\b`)},
		{"financing", regexp.MustCompile(`(?i)swap|rollover|financing|overnight`)},
		{"interest", regexp.MustCompile(`(?i)interest`)},
		{"fee", regexp.MustCompile(`(?i)\bfees?\b|commission|\bcharges?\b`)},
	}
)

// chargeReason is empty unless a balance entry's comment shows it to be profit or loss.
func chargeReason(comment string) string {
	for _, charge := range chargeWords {
		if charge.words.MatchString(comment) && !transferWords.MatchString(comment) {
			return charge.reason
		}
	}
	return ""
}

// chargesIn finds the fees, financing and dividends in the history.
func (d *Driver) chargesIn(history map[int64]ticket) (charges []broker.Fill) {
	for _, number := range slices.Sorted(maps.Keys(history)) {
		entry := history[number]
		if entry.Type != balanceEntry {
			continue
		}
		if reason := chargeReason(entry.Comment); reason != "" {
			at := time.Unix(d.utc(entry.OpenTime), 0)
			charges = append(charges, broker.Charge(idOf(number), at, "", reason, entry.Pnl.Neg()))
		}
	}
	return charges
}
