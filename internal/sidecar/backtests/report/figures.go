// Package report lays a backtest out for people: as tables for a terminal, and as one web page.
package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/sidecar/backtests"
)

// undefined stands for a ratio that has no value.
const undefined = "n/a"

// cell is a value as it is shown. Class names its style in page.css.
type cell struct{ Text, Class string }

func words(text string) cell { return cell{text, "words"} }

func count(n int) cell { return cell{Text: grouped(float64(n), 0)} }

func number(value *float64, decimals int, unit string) cell {
	if value == nil {
		return cell{Text: undefined}
	}
	return cell{Text: grouped(*value, decimals) + unit}
}

// signed marks a gain or a loss, by sign as well as colour.
func signed(value *float64, decimals int, unit string) cell {
	shown := number(value, decimals, unit)
	switch {
	case !strings.ContainsAny(shown.Text, "123456789"):
	case *value > 0:
		shown = cell{"+" + shown.Text, "gain"}
	default:
		shown.Class = "loss"
	}
	return shown
}

func shortest(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

type figure struct {
	Label string
	Value cell
}

// formatter formats one run.
type formatter struct {
	*backtests.Run
	priceDecimals, moneyDecimals int
}

func newFormatter(run *backtests.Run) *formatter {
	// A small account's results would be lost at two decimals.
	money := min(8, max(2, 6-int(math.Log10(run.Rules.Cash))))
	_, tickDigits, _ := strings.Cut(run.Instrument.Tick.String(), ".")
	return &formatter{run, max(2, len(tickDigits)), money}
}

func (s *formatter) when(at time.Time) string {
	switch {
	case !s.Timeframe.Intraday():
		return at.Format(time.DateOnly)
	case s.Timeframe.Seconds%api.Minute != 0:
		return at.Format(time.DateTime)
	}
	return at.Format("2006-01-02 15:04")
}

func (s *formatter) price(value float64) cell { return number(&value, s.priceDecimals, "") }

func (s *formatter) money(value float64) cell { return number(&value, s.moneyDecimals, "") }

func (s *formatter) profit(value *float64) cell { return signed(value, s.moneyDecimals, "") }

// Traded names the symbols, or counts them if there are many.
func (s *formatter) Traded() string {
	const mostNamed = 5
	if len(s.Symbols) > mostNamed {
		return count(len(s.Symbols)).Text + " symbols"
	}
	return s.Symbol + strings.Join(s.Symbols, ", ")
}

// Subject says what was tested.
func (s *formatter) Subject() string {
	subject := fmt.Sprintf("%s, %s bars of %s, %s to %s UTC. Source: %s.", s.Traded(), count(s.Summary.Bars).Text,
		s.Timeframe,
		s.when(s.Summary.From), s.when(s.Summary.To), s.Source)
	if s.Currency != "" {
		subject += " Amounts are in " + s.Currency + "."
	}
	return subject
}

// inWords replaces the JSON paths in notes, which a page does not show.
var inWords = strings.NewReplacer("summary and trades", "The figures and trades", "ranking[0].heldOut",
	"its held-out row in the sweep")

// Cautions are what to know before trusting the figures.
func (s *formatter) Cautions() (cautions []string) {
	if slices.Contains(strings.Split(s.Source, ", "), "demo") {
		cautions = append(cautions, "These prices are simulated, so the result says nothing about a real market.")
	}
	for _, note := range slices.Concat(s.Warnings, s.Notes) {
		cautions = append(cautions, inWords.Replace(note))
	}
	return cautions
}

// comparison is a figure of the strategy's, beside the benchmark's.
type comparison struct {
	Label            string
	Value, Benchmark cell
}

// BenchmarkName says what the strategy is compared with.
func (s *formatter) BenchmarkName() string {
	if b := s.Summary.Benchmark; b != nil && b.Symbol != "" {
		return "Buy and hold " + b.Symbol
	}
	return "Buy and hold"
}

// Compared is the figures that a trader looks at first.
func (s *formatter) Compared() []comparison {
	f := &s.Summary
	own := s.holdingFigures(&api.Benchmark{
		ReturnPct: f.ReturnPct, CagrPct: f.CagrPct, MaxDrawdownPct: f.MaxDrawdownPct,
		Sharpe: f.Sharpe, Sortino: f.Sortino, Calmar: f.Calmar,
	})
	compared := make([]comparison, len(own))
	for i, figure := range own {
		compared[i] = comparison{figure.Label, figure.Value, cell{Text: undefined}}
	}
	if f.Benchmark != nil {
		for i, figure := range s.holdingFigures(f.Benchmark) {
			compared[i].Benchmark = figure.Value
		}
	}
	return compared
}

// holdingFigures are those that a strategy and a benchmark both have.
func (s *formatter) holdingFigures(f *api.Benchmark) []figure {
	cagr, calmar := f.CagrPct, f.Calmar
	// A few weeks' return, compounded to a year, is a huge number that means nothing.
	if s.Summary.To.Before(s.Summary.From.AddDate(0, 3, 0)) {
		cagr, calmar = nil, nil
	}
	return []figure{
		{"Return", signed(&f.ReturnPct, 2, "%")},
		{"Return a year", signed(cagr, 2, "%")},
		{"Max drawdown", number(&f.MaxDrawdownPct, 2, "%")},
		{"Sharpe", number(f.Sharpe, 2, "")},
		{"Sortino", number(f.Sortino, 2, "")},
		{"Calmar", number(calmar, 2, "")},
	}
}

// Figures are the rest.
func (s *formatter) Figures() []figure {
	f := &s.Summary
	figures := []figure{
		{"Net P/L", s.profit(&f.NetPnl)},
		{"Closed trades", count(f.Trades)},
		{"Win rate", number(f.WinRatePct, 1, "%")},
		{"Profit factor", number(f.ProfitFactor, 2, "")},
		{"Expectancy a trade", s.profit(f.Expectancy)},
		{"Starting cash", s.money(s.Equity[0])},
		{"Final equity", s.money(f.FinalEquity)},
		{"Commission paid", s.money(f.Commission)},
		{"Time in the market", number(&f.ExposurePct, 1, "%")},
		{"Entries skipped", count(f.SkippedEntries)},
		{"Bars that hit both stop and target", count(f.BothTouched)},
	}
	if f.AverageR != nil {
		figures = append(figures, figure{"Average R", signed(f.AverageR, 2, "")})
	}
	if f.Dividends != 0 {
		figures = append(figures, figure{"Dividends", s.profit(&f.Dividends)})
	}
	if b := f.Bootstrap; b != nil {
		figures = append(figures, figure{"Return, 90% range", between(b.ReturnPct)},
			figure{"Drawdown, 90% range", between(b.MaxDrawdownPct)})
	}
	return figures
}

func between(pct api.Interval) cell {
	return cell{Text: grouped(pct.Low, 1) + "% to " + grouped(pct.High, 1) + "%"}
}
