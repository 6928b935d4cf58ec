package files

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/barfile"
	"github.com/tickside/tickside/internal/trading/barfile/formats"
)

// maxNamed bounds the files that one message names.
const maxNamed = 6

// source is a series that has been read.
type source struct {
	*entry
	*barfile.File
	version *parse
	// restated has the times of the bars that differ from the version's, because a split lies inside them.
	restated []int64
}

// until returns the bars that start no later than now.
func (s source) until(now int64) indicators.Bars {
	count, _ := slices.BinarySearch(s.Bars.Time, now+1)
	return s.Bars.Slice(0, count)
}

// symbolFiles holds the files that match one symbol.
type symbolFiles struct {
	symbol   string
	index    *index // that they were found in
	sources  []source
	problems []string // one for each file that cannot be read
}

// preferExact drops each file whose timeframe is also that of a file named exactly as the symbol.
func (c *symbolFiles) preferExact() {
	var taken []api.Timeframe
	for _, s := range c.sources {
		if s.isExactly(c.symbol) {
			taken = append(taken, s.Timeframe)
		}
	}
	c.sources = slices.DeleteFunc(c.sources, func(s source) bool {
		return !s.isExactly(c.symbol) && slices.Contains(taken, s.Timeframe)
	})
}

// preferText drops each series that has the stem and the timeframe of a text file, as the archive that the file was
// unpacked from has.
func (c *symbolFiles) preferText() {
	texts := slices.DeleteFunc(slices.Clone(c.sources), func(s source) bool { return !s.isTextFile() })
	c.sources = slices.DeleteFunc(c.sources, func(s source) bool {
		return !s.isTextFile() && slices.ContainsFunc(texts, func(text source) bool {
			return text.Timeframe == s.Timeframe && strings.EqualFold(text.stem(), s.stem())
		})
	})
}

func (s source) isTextFile() bool { return s.key == "" && formats.IsText(s.name) }

// forTimeframe picks the coarsest file that divides want, which is want itself if there is one.
func (c *symbolFiles) forTimeframe(want api.Timeframe) (source, error) {
	fitting := slices.DeleteFunc(slices.Clone(c.sources), func(s source) bool {
		return !feed.Divides(s.Timeframe, want)
	})
	if len(fitting) > 0 {
		best := slices.MaxFunc(fitting, func(a, b source) int {
			return cmp.Compare(a.Timeframe.Nominal(), b.Timeframe.Nominal())
		})
		return best, c.ambiguity(best)
	}
	if len(c.problems) > 0 {
		return source{}, c.unreadable()
	}
	var held []string
	for _, s := range c.sources {
		held = append(held, s.name+" has "+describe(s.Timeframe))
	}
	return source{}, api.Errorf(api.Unsupported,
		"%s bars of %s cannot be made: %s; ask for a timeframe that a file's bars divide, or add a finer file",
		want, c.symbol, enumerate(held, ", "))
}

// latest picks the file whose last bar, as of now, starts latest; of equals,
// the finest. A bar's nominal close would prove nothing, since a file's last
// bar may have been saved while it formed.
func (c *symbolFiles) latest(now int64) (source, error) {
	if len(c.sources) == 0 {
		return source{}, c.unreadable()
	}
	best := slices.MaxFunc(c.sources, func(a, b source) int {
		return cmp.Or(
			slices.Compare(lastTime(a.until(now)), lastTime(b.until(now))),
			cmp.Compare(b.Timeframe.Nominal(), a.Timeframe.Nominal()))
	})
	return best, c.ambiguity(best)
}

// files lists the sources that have a bar as of now.
func (c *symbolFiles) files(now int64) (files []feed.File) {
	for _, s := range c.sources {
		if bars := s.until(now); bars.Len() > 0 {
			files = append(files, feed.File{
				Name: s.name, Timeframe: s.Timeframe, Bars: bars,
				Modified: s.version.info.ModTime(), CutShort: recentlyTruncated(s.version.truncatedAt),
			})
		}
	}
	return files
}

// lastTime is empty for no bars, and so compares below any time.
func lastTime(bars indicators.Bars) []int64 { return bars.Time[max(bars.Len()-1, 0):] }

// ambiguity is an error if another file has chosen's timeframe. The two may
// well be different instruments, as NSE_INFY and NSE_TCS are.
func (c *symbolFiles) ambiguity(chosen source) error {
	var names, stems []string
	distinct := map[string]bool{}
	for _, s := range c.sources {
		if s.Timeframe == chosen.Timeframe {
			names, stems = append(names, s.name), append(stems, s.stem())
			distinct[strings.ToUpper(s.stem())] = true
		}
	}
	if len(names) == 1 {
		return nil
	}
	advice := "ask for " + enumerate(stems, " or ")
	if len(distinct) < len(names) {
		advice = "rename or remove files until their names differ by more than extension and letter case"
	}
	return api.Errorf(api.BadData, "%s could mean %s, each with %s; %s", c.symbol, enumerate(names, " or "),
		describe(chosen.Timeframe), advice)
}

func (c *symbolFiles) unreadable() error {
	return api.Errorf(api.BadData, "%s", enumerate(c.problems, "; "))
}

// problem describes all that can make a query for the symbol fail as bad data.
func (c *symbolFiles) problem() string {
	problems := slices.Clone(c.problems)
	seen := map[api.Timeframe]bool{}
	for _, s := range c.sources {
		if seen[s.Timeframe] {
			continue
		}
		seen[s.Timeframe] = true
		if err := c.ambiguity(s); err != nil {
			problems = append(problems, err.Error())
		}
	}
	return enumerate(problems, "; ")
}

func describe(timeframe api.Timeframe) string {
	if timeframe == (api.Timeframe{}) {
		return "bars of no clear timeframe"
	}
	return timeframe.String() + " bars"
}

func enumerate(items []string, separator string) string {
	if len(items) > maxNamed {
		return fmt.Sprintf("%s (and %d more)", strings.Join(items[:maxNamed], separator), len(items)-maxNamed)
	}
	return strings.Join(items, separator)
}
