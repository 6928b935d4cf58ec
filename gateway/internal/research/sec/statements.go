package sec

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tickside/tickside/api/decimal"
)

// statements are a company's rows in one taxonomy and currency, as they were known before one day.
type statements struct {
	*company
	rules       *taxonomy
	currency    string
	filedBefore day
}

var currencyUnit = regexp.MustCompile(`^[A-Z]{3}$`)

// statements picks the taxonomy and currency of the latest period. Of two currencies it picks the one
// that the latest filing uses most, as a translation for convenience covers only one year.
func (c *company) statements(filedBefore day) (best statements, found bool) {
	var bestRank []int
	for i := range taxonomies {
		byCurrency := map[string][]row{}
		for key := range c.series {
			if rows := c.rows(key, filedBefore); key.taxonomy == taxonomies[i].name &&
				currencyUnit.MatchString(key.unit) && len(rows) > 0 {
				byCurrency[key.unit] = append(byCurrency[key.unit], rows...)
			}
		}
		for _, currency := range slices.Sorted(maps.Keys(byCurrency)) {
			var end, filed day
			perFiling := map[day]int{}
			for _, r := range byCurrency[currency] {
				end, filed = max(end, r.End), max(filed, r.Filed)
				perFiling[r.Filed]++
			}
			if rank := []int{int(end), int(filed), perFiling[filed]}; slices.Compare(rank, bestRank) > 0 {
				best, bestRank = statements{c, &taxonomies[i], currency, filedBefore}, rank
			}
		}
	}
	return best, bestRank != nil
}

// span is a period, both days included.
type span struct{ start, end day }

func (s span) lasts(least, most day) bool {
	return s.start != 0 && s.end-s.start+1 >= least && s.end-s.start+1 <= most
}

// A year may be 52 or 53 weeks, and a retailer's quarter from 12 to 17.
func (s span) isYear() bool    { return s.lasts(357, 375) }
func (s span) isQuarter() bool { return s.lasts(80, 119) }
func (s span) isInstant() bool { return s.start == 0 }

// history is one tag's rows by period, each in the order filed.
type history map[span][]row

// spans are in order, so that no choice depends on a map's.
func (h history) spans() []span {
	return slices.SortedFunc(maps.Keys(h), func(a, b span) int {
		return cmp.Or(cmp.Compare(a.end, b.end), cmp.Compare(a.start, b.start))
	})
}

func (b statements) history(m measure, tag string) history {
	unit := b.currency
	if m.perShare {
		unit += "/shares"
	}
	h := history{}
	for _, r := range b.rows(seriesKey{b.rules.name, tag, unit}, b.filedBefore) {
		h[span{r.Start, r.End}] = append(h[span{r.Start, r.End}], r)
	}
	return h
}

// figure is a measure's value for one period.
type figure struct {
	span
	value float64
	filed day
	tag   string
	// disputed is set if another tag gives less; derived if it is a difference; predatesRestatement
	// if that ignores a restatement.
	disputed, derived, predatesRestatement bool
}

func last(rows []row) row { return rows[len(rows)-1] }

// filed returns a measure's latest rows for the periods of one kind, by their last day.
func (b statements) filed(m measure, wanted func(span) bool) map[day]figure {
	chosen := map[day]figure{}
	for _, tag := range m.tags {
		own, h := map[day]figure{}, b.history(m, tag)
		for _, period := range h.spans() {
			// A year that only quarterly reports give is a trailing twelve months.
			trailing := period.isYear() &&
				!slices.ContainsFunc(h[period], func(r row) bool { return !strings.HasPrefix(r.Form, "10-Q") })
			if latest := last(h[period]); wanted(period) && !trailing && latest.Filed > own[period.end].filed {
				own[period.end] = figure{span: period, value: *latest.Value, filed: latest.Filed, tag: tag}
			}
		}
		for end, candidate := range own {
			held, taken := chosen[end]
			if !taken {
				chosen[end] = candidate
			} else if m.largest && candidate.value != held.value {
				if candidate.value > held.value {
					held = candidate
				}
				held.disputed = true
				chosen[end] = held
			}
		}
	}
	return chosen
}

// quarters adds, to those that were filed, those that are the difference of two year-to-date rows of one tag.
func (b statements) quarters(m measure) map[day]figure {
	chosen := b.filed(m, span.isQuarter)
	if m.perShare {
		return chosen
	}
	totals := b.filed(m, func(s span) bool { return s.lasts(160, 375) })
	for _, tag := range m.tags {
		h := b.history(m, tag)
		periods := h.spans()
		for _, whole := range periods {
			// A tag that lost to another for the whole holds only a part of it, or another measure.
			total, known := totals[whole.end]
			if !known || total.value != *last(h[whole]).Value {
				continue
			}
			for _, part := range periods {
				rest := span{part.end + 1, whole.end}
				if part.start != whole.start || !rest.isQuarter() {
					continue
				}
				// Where a part of revenue was filed for the quarter, the total's difference still wins.
				derived := difference(h[whole], h[part])
				if held, taken := chosen[whole.end]; !taken ||
					m.largest && total.disputed && held.tag != tag && derived.value > held.value {
					derived.span, derived.tag, derived.disputed = rest, tag, total.disputed
					chosen[whole.end] = derived
				}
			}
		}
	}
	return chosen
}

// difference subtracts like from like. If only one of the two has been restated, it uses
// both as they stood when the whole was first filed, or the quarter would absorb the whole change.
func difference(whole, part []row) figure {
	firstWhole, firstPart := whole[0], part[0]
	for _, r := range part {
		if r.Filed <= firstWhole.Filed {
			firstPart = r
		}
	}
	a, b := last(whole), last(part)
	dated := (*a.Value != *firstWhole.Value) != (*b.Value != *firstPart.Value)
	if dated {
		a, b = firstWhole, firstPart
	}
	return figure{
		value: minus(*a.Value, *b.Value), filed: max(a.Filed, b.Filed), derived: true, predatesRestatement: dated,
	}
}

// minus is exact for amounts with cents.
func minus(a, b float64) float64 {
	return decimal.NewFromFloat(a).Sub(decimal.NewFromFloat(b)).InexactFloat64()
}
