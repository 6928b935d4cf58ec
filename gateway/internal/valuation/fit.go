package valuation

import (
	"fmt"
	"sort"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

const (
	// leastHoldings are listed before any other list is cut.
	leastHoldings = 10
	// cutWarningBytes leaves room for the warning that the sidecar adds to a result that was cut.
	cutWarningBytes = 100
)

// fit cuts each list to the limit, or with none, as far as a model's reply needs. Holdings are cut first.
func fit(v *api.Valuation, limit int) {
	if limit > 0 {
		*v = cut(*v, limit, limit)
		return
	}
	whole := *v
	// Step n keeps n of each list until there are leastHoldings, then more of the others, and then more holdings.
	longest := max(leastHoldings, len(v.Unpriced), len(v.Greeks), len(v.Orders), v.HoldingCount)
	step := func(n int) api.Valuation { return cut(whole, max(min(n, leastHoldings), n-longest), n) }
	tooLong := sort.Search(2*longest+1, func(n int) bool {
		return len(jsonbind.MustMarshal(step(n))) > api.ModelResultBytes-cutWarningBytes
	})
	*v = step(max(0, tooLong-1))
}

func cut(v api.Valuation, holdings, others int) api.Valuation {
	var notes []string
	v.Holdings = keepFirst(v.Holdings, holdings, "holdings", &notes)
	v.Unpriced = keepFirst(v.Unpriced, others, "unpriced", &notes)
	v.Greeks = keepFirst(v.Greeks, others, "greeks", &notes)
	v.Orders = keepFirst(v.Orders, others, "orders", &notes)
	if v.Risk != nil {
		v.Risk = new(*v.Risk)
		v.Risk.LeftOut = keepFirst(v.Risk.LeftOut, others, "leftOut", &notes)
	}
	if len(notes) > 0 {
		v.Truncated = "Only the first " + strings.Join(notes, ", ") + " are listed; " +
			"give a larger limit for the rest. The figures cover them all."
	}
	return v
}

func keepFirst[Item any](items []Item, most int, name string, notes *[]string) []Item {
	if len(items) <= most {
		return items
	}
	*notes = append(*notes, fmt.Sprintf("%d of %d %s", most, len(items), name))
	return items[:most]
}
