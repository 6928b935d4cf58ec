package sec

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/research"
)

const (
	nameBytes = 80
	// largestValue is above any real amount, and keeps differences finite.
	largestValue = 1e18
)

// day counts from 1970-01-01. Zero is none.
type day int

func dayOf(unix int64) day { return day(unix / api.Day) }

func (d day) String() string { return time.Unix(int64(d)*api.Day, 0).UTC().Format(time.DateOnly) }

// UnmarshalText reads a date.
func (d *day) UnmarshalText(text []byte) error {
	at, err := time.Parse(time.DateOnly, string(text))
	*d = dayOf(at.Unix())
	return err
}

// row is one filing's value for one period; a balance has no Start. The SEC's fy,
// fp and frame are not read: they describe the filing, or mark only one copy.
type row struct {
	Start day      `json:"start"`
	End   day      `json:"end"`
	Filed day      `json:"filed"`
	Value *float64 `json:"val"`
	Form  string   `json:"form"`
}

// unusable also holds for a proxy statement's row, which repeats net income outside the accounts.
func (r row) unusable() bool {
	return r.Value == nil || math.Abs(*r.Value) > largestValue || r.End == 0 || r.Filed < r.End ||
		strings.Contains(r.Form, " 14")
}

// companyFacts is the SEC's reply. Few of its hundreds of tags are decoded.
type companyFacts struct {
	Name  string                                `json:"entityName"`
	Facts map[string]map[string]json.RawMessage `json:"facts"`
}

type seriesKey struct{ taxonomy, tag, unit string }

// company is what is kept of that reply. Rows are in the order filed.
type company struct {
	name   string
	cik    int64
	series map[seriesKey][]row
}

func (f *companyFacts) company(cik int64) (*company, error) {
	if f.Facts == nil {
		return nil, api.Errorf(api.FeedUnavailable, "the SEC sent a reply with no facts in it")
	}
	wanted := map[string][]string{coverTaxonomy: {coverShares}}
	for _, rules := range taxonomies {
		wanted[rules.name] = rules.allTags()
	}
	c := &company{name: research.Plain(f.Name, nameBytes), cik: cik, series: map[seriesKey][]row{}}
	for name, tags := range wanted {
		for _, tag := range tags {
			var concept struct {
				Units map[string][]row `json:"units"`
			}
			if raw := f.Facts[name][tag]; raw != nil && json.Unmarshal(raw, &concept) != nil {
				return nil, api.Errorf(api.FeedUnavailable, "the SEC sent rows of %s that cannot be read", tag)
			}
			for unit, rows := range concept.Units {
				rows = slices.DeleteFunc(rows, row.unusable)
				slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(a.Filed, b.Filed) })
				c.series[seriesKey{name, tag, unit}] = rows
			}
		}
	}
	return c, nil
}

// rows returns those of a series that were filed before a day.
func (c *company) rows(key seriesKey, filedBefore day) []row {
	rows := c.series[key]
	count, _ := slices.BinarySearchFunc(rows, filedBefore, func(r row, d day) int { return cmp.Compare(r.Filed, d) })
	return rows[:count]
}
