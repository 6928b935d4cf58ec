package indicators

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"
)

// pattern is one row of the table of candle patterns.
type pattern struct {
	typeName, name string
	reading        patternReading
	description    string
	forms          []form  // where two match, the later one gives the value
	penetration    float64 // the default of that parameter, or 0 if it has none
	confirmable    bool    // whether a close within three bars can confirm it
}

// patternReading is what a pattern is taken to mean.
type patternReading string

const (
	reversal     patternReading = "Read as a reversal, if it follows a trend the other way; the trend is not checked."
	continuation patternReading = "Read as a sign that the move goes on; the trend before it is not checked."
	indecision   patternReading = "Read as indecision or a quiet bar. The value's sign is not a forecast."
)

// form is one way in which a pattern appears.
type form struct {
	value    float64
	candles  int
	mirrored bool
	narrows  bool // whether the form before it must hold too
	rule     func(c []candle) conditions
}

// patternRule gives a pattern's conditions on its candles, oldest first.
type patternRule interface {
	func(a candle) conditions | func(a, b candle) conditions | func(a, b, c candle) conditions |
		func(a, b, c, d candle) conditions | func(a, b, c, d, e candle) conditions
}

// scoring is the form that has a value where a rule holds.
func scoring[R patternRule](value float64, rule R) []form {
	f := form{value: value}
	switch rule := any(rule).(type) {
	case func(a candle) conditions:
		f.candles, f.rule = 1, func(c []candle) conditions { return rule(c[0]) }
	case func(a, b candle) conditions:
		f.candles, f.rule = 2, func(c []candle) conditions { return rule(c[0], c[1]) }
	case func(a, b, c candle) conditions:
		f.candles, f.rule = 3, func(c []candle) conditions { return rule(c[0], c[1], c[2]) }
	case func(a, b, c, d candle) conditions:
		f.candles, f.rule = 4, func(c []candle) conditions { return rule(c[0], c[1], c[2], c[3]) }
	case func(a, b, c, d, e candle) conditions:
		f.candles, f.rule = 5, func(c []candle) conditions { return rule(c[0], c[1], c[2], c[3], c[4]) }
	}
	return []form{f}
}

func bullish[R patternRule](rule R) []form { return scoring(100, rule) }
func bearish[R patternRule](rule R) []form { return scoring(-100, rule) }

// eitherWay is a bullish rule and its mirror image.
func eitherWay[R patternRule](rule R) []form { return withMirrors(bullish(rule)) }

// narrowing makes a form apply only where the one before it does.
func narrowing(forms []form) []form {
	forms[0].narrows = true
	return forms
}

// mirrors are the forms upside down, with the opposite values.
func mirrors(forms []form) []form {
	forms = slices.Clone(forms)
	for i := range forms {
		forms[i].value, forms[i].mirrored = -forms[i].value, true
	}
	return forms
}

func withMirrors(forms ...[]form) []form {
	upright := slices.Concat(forms...)
	return append(upright, mirrors(upright)...)
}

func (f *form) conditions(penetration float64) conditions {
	candles := make([]candle, f.candles)
	for i := range candles {
		candles[i] = candle{f.candles - 1 - i, f.mirrored, penetration}
	}
	return f.rule(candles)
}

// confirmationBars is how long a hikkake waits for its confirmation.
const confirmationBars = 3

// reach is how many earlier bars the pattern's value depends on.
func (p *pattern) reach() (bars int) {
	for i := range p.forms {
		bars = max(bars, reach(p.forms[i].conditions(p.penetration)))
	}
	return bars + confirmationBars*oneIf(p.confirmable)
}

// values is the pattern's value at each bar that has the earlier bars which it needs.
func (p *pattern) values(f *Frame, penetration float64, earlier int) []float64 {
	out, first := f.column(), earlier-confirmationBars*oneIf(p.confirmable)
	clear(out)
	var found []int32
	var unconfirmed [][]int32 // by form
	for _, form := range p.forms {
		if form.narrows {
			found = f.candleMeasures().narrow(found, form.conditions(penetration))
		} else {
			found = f.candleMeasures().find(form.conditions(penetration), first)
		}
		for _, bar := range found {
			out[bar] = form.value
		}
		if p.confirmable {
			unconfirmed = append(unconfirmed, slices.Clone(found))
		}
	}
	for i, bars := range unconfirmed {
		f.confirm(out, bars, p.forms[i].value)
	}
	blankFirst(out, earlier)
	return out
}

// confirm doubles a hikkake's value at the first close beyond its inside bar, unless another hikkake comes first.
func (f *Frame) confirm(out []float64, found []int32, value float64) {
	side := priceSide(math.Copysign(1, value))
	wicks := f.wicks(side)
	for _, bar := range found {
		for i := int(bar) + 1; i < min(int(bar)+1+confirmationBars, len(out)) && math.Abs(out[i]) != 100; i++ {
			if side.beyond(f.Close[i], wicks[bar-1]) {
				out[i] = 2 * value
				break
			}
		}
	}
}

// candlePatterns is the whole table.
var candlePatterns = slices.Concat(oneCandlePatterns(), twoCandlePatterns(), threeCandlePatterns(), longerPatterns())

// patternReaches has each pattern's reach, by its place in the table.
var patternReaches = sync.OnceValue(func() []int {
	reaches := make([]int, len(candlePatterns))
	for i := range reaches {
		reaches[i] = candlePatterns[i].reach()
	}
	return reaches
})

func init() {
	for i := range candlePatterns {
		register(patternType(i))
	}
	register(Definition{
		Type: "patterns", Category: Pattern, Shape: List,
		Doc: Doc{
			"Patterns", "Recent candle patterns",
			"Those of the 61 candle patterns that ended in the last length bars, oldest first.",
			"A pattern counts for more after a trend and at a level; neither is checked.", structureList,
		},
		Params: []Param{window("length", 5, "Bars to look through.")},
		Fields: []Field{
			structureField("name", "Name", "Pattern name", eachPattern((*pattern).word),
				"In a scan, patterns.hammer.barsAgo == 0 finds a hammer at the last bar.", structureLabel),
			structureField("type", "Type", "Pattern type", eachPattern(func(p *pattern) string { return p.typeName }),
				"That type gives the pattern as a series, for strategies and alerts.", structureLabel),
			structureField("direction", "Direction", "Pattern direction", `"bullish", "bearish" or "neutral".`,
				"The way in which it is usually read.", structureLabel),
			structureField("value", "Value", "Pattern value", "The value of its series at that bar.",
				"80 is a weaker form than 100, and 200 a confirmation.", asScore),
			structureField("price", "Price", "Pattern price", "Its last bar's low if it is bullish, and else its high.",
				"A stop is often put beyond it.", inPrice),
			structureField("barsAgo", "Bars ago", "Bars since the pattern", "0 if it ended at the last bar.",
				"Its meaning fades within a few bars.", "bars"),
			structureField("time", "Time", "Pattern time", "Start of its last bar.",
				"It was known once this bar had closed.", structureTime),
		},
		drawing: Drawing{
			Marks: []Mark{{Style: Markers, Price: "price", From: "time", Side: "direction", Name: "name"}},
		},
		minBars: func(Args) int { return slices.Max(patternReaches()) + 1 },
		warmUp:  warmUpByLength(func(n int) int { return slices.Max(patternReaches()) + n - 1 }),
		compute: func(f *Frame, a Args) Result { return Result{Snapshot: recentPatterns(f, a.Int("length"))} },
	})
}

// word is the pattern's name as one word, such as morningStar.
func (p *pattern) word() string {
	words := strings.FieldsFunc(strings.ToLower(p.name), func(r rune) bool { return r == ' ' || r == '-' })
	for i, word := range words[1:] {
		words[i+1] = strings.ToUpper(word[:1]) + word[1:]
	}
	return strings.Join(words, "")
}

// eachPattern describes a field that holds a word for the pattern.
func eachPattern(word func(*pattern) string) string {
	words := make([]string, len(candlePatterns))
	for i := range words {
		words[i] = word(&candlePatterns[i])
	}
	return `One of "` + strings.Join(words, `", "`) + `".`
}

var (
	asSignal     = Drawing{Place: Overlay, Plots: []Plot{{Style: Markers}}}
	asIndecision = Drawing{Place: Overlay, Plots: []Plot{{Style: Markers, Ink: QuietInk}}}
)

func patternType(place int) Definition {
	p := &candlePatterns[place]
	definition := Definition{
		Type: p.typeName, Category: Pattern, drawing: asSignal,
		Doc:     Doc{p.name, p.name, p.description, string(p.reading), "signal; 0 where there is no pattern"},
		minBars: func(Args) int { return patternReaches()[place] + 1 },
		warmUp:  func(Args, int64) int { return patternReaches()[place] },
		compute: func(f *Frame, a Args) Result {
			penetration := 0.0
			if p.penetration > 0 {
				penetration = a.Float("penetration")
			}
			return seriesResult(p.values(f, penetration, patternReaches()[place]))
		},
	}
	if p.reading == indecision {
		definition.drawing = asIndecision
	}
	if p.penetration > 0 {
		definition.Params = []Param{
			nonNegative("penetration", p.penetration, "The depth into the first body, as a share of that body."),
		}
	}
	return definition
}

// CandlePattern is one item of patterns.
type CandlePattern struct {
	Name      string  `json:"name"`
	Type      string  `json:"type"`
	Direction string  `json:"direction"`
	Value     float64 `json:"value"`
	Price     float64 `json:"price"`
	BarsAgo   int     `json:"barsAgo"`
	Time      int64   `json:"time"`
}

func recentPatterns(whole *Frame, n int) []CandlePattern {
	f := NewFrame(whole.Slice(max(0, whole.Len()-n-slices.Max(patternReaches())), whole.Len()))
	defer f.Release()
	found := []CandlePattern{}
	for place, earlier := range patternReaches() {
		p := &candlePatterns[place]
		values := p.values(f, p.penetration, earlier)
		for bar := max(earlier, f.Len()-n); bar < f.Len(); bar++ {
			if values[bar] == 0 {
				continue
			}
			item := CandlePattern{
				p.word(), p.typeName, "bearish", values[bar], f.High[bar], f.Len() - 1 - bar, f.Time[bar],
			}
			if p.reading == indecision {
				item.Direction = "neutral"
			} else if item.Value > 0 {
				item.Direction, item.Price = "bullish", f.Low[bar]
			}
			found = append(found, item)
		}
	}
	slices.SortStableFunc(found, func(a, b CandlePattern) int { return cmp.Compare(a.Time, b.Time) })
	return found
}
