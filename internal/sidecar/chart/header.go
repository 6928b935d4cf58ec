package chart

import (
	"fmt"
	"image/color"
	"slices"
	"strings"
)

// word is text in one colour.
type word struct {
	text   string
	colour color.NRGBA
}

// phrase is words that are kept on one row if they fit.
type phrase []word

func (p phrase) String() string {
	texts := make([]string, len(p))
	for i, w := range p {
		texts[i] = w.text
	}
	return strings.Join(texts, " ")
}

// flow writes phrases in rows, and returns where the last row ends. Unless it may wrap, the edge cuts them.
func (c canvas) flow(phrases []phrase, left, top int, wrap bool) (bottom int) {
	const wordGap, phraseGap = 7, 11
	x, right := left, c.Rect.Max.X-margin
	makeRoom := func(width int) {
		if wrap && x > margin && x+width > right {
			x, top = margin, top+lineHeight
		}
	}
	for _, words := range phrases {
		makeRoom(c.measure(words.String()) + len(words)*wordGap/2)
		for _, w := range words {
			text := c.shorten(w.text, right-margin)
			makeRoom(c.measure(text))
			c.write(text, x, top+lineHeight/2, w.colour)
			x += c.measure(text) + wordGap
		}
		x += phraseGap
	}
	return top + lineHeight
}

// title gives the source, and the last bar with its change from the close before.
func (p *picture) title() []phrase {
	t, n := p.theme, p.Bars.Len()
	bar, colour := p.Bars.At(n-1), p.candleColour(p.shown.Len()-1)
	var prices phrase
	for i, price := range []float64{bar.Open, bar.High, bar.Low, bar.Close} {
		prices = append(prices, word{"OHLC"[i : i+1], t.quiet}, word{p.price.format(price), colour})
	}
	if n > 1 && p.Bars.Close[n-2] > 0 {
		change := 100 * (bar.Close/p.Bars.Close[n-2] - 1)
		prices = append(prices, word{fmt.Sprintf("%+.2f%%", change), t.side(change >= 0)})
	}
	return []phrase{
		{{"source", t.quiet}, {p.Source, t.text}}, {{"last closed bar", t.quiet}, {p.lastTime(), t.text}}, prices,
	}
}

// warnings say what must not be taken at face value.
func (p *picture) warnings() (phrases []phrase) {
	if p.Source == "demo" {
		phrases = append(phrases, phrase{{"Demo market: these prices are simulated", p.theme.warning}})
	}
	var unsettled phrase
	for _, output := range p.Outputs {
		if output.Unsettled {
			unsettled = append(unsettled, word{titleOf(output) + ",", p.theme.warning})
		}
	}
	if last := len(unsettled) - 1; last >= 0 {
		unsettled[last].text = strings.TrimSuffix(unsettled[last].text, ",")
		phrases = append(phrases,
			append(phrase{{"Unsettled (depends on where the history began):", p.theme.warning}}, unsettled...))
	}
	for _, text := range slices.Concat(p.BarWarnings, p.Warnings) {
		phrases = append(phrases, phrase{{text, p.theme.warning}})
	}
	return phrases
}

// drawHeader writes the title, the warnings and the price's legend, where they hide no candle. It returns their height.
func (p *picture) drawHeader() int {
	heading := p.canvas
	heading.face = p.bold
	name := heading.shorten(p.Symbol, p.Width/2) + "  " + p.Timeframe.String()
	heading.write(name, margin, margin+lineHeight/2, p.theme.text)
	bottom := p.canvas.flow(p.title(), heading.measure(name)+4*margin, margin, true) + 2
	for _, phrases := range [][]phrase{p.warnings(), p.price.legend} {
		if phrases != nil {
			bottom = p.canvas.flow(phrases, margin, bottom, true)
		}
	}
	return bottom + margin/2
}

func (p *picture) caption() string {
	count := word{text: fmt.Sprintf("%s %s, bars shown: %d", p.Symbol, p.Timeframe, p.shown.Len())}
	phrases := slices.Concat([]phrase{{count}}, p.title(), p.warnings(), p.price.legend)
	for _, pane := range p.below {
		phrases = append(phrases, pane.legend...)
	}
	return strings.Join(textsOf(phrases), "; ") + "."
}

func textsOf(phrases []phrase) []string {
	texts := make([]string, len(phrases))
	for i, words := range phrases {
		texts[i] = words.String()
	}
	return texts
}
