package report

import (
	"bytes"
	_ "embed" // for the page
	"fmt"
	"html/template"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/sidecar/backtests"
	"github.com/tickside/tickside/internal/trading/backtest"
)

// These keep the page small and legible, however long the test.
const (
	mostListed = 500 // trades or symbols in a table
	mostMarked = 150 // trades on the price chart
	closeUp    = 12  // trades in the close-up
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
)

type page struct {
	*formatter
	Style                      template.CSS
	EquityChart, DrawdownChart *chart
	StrategyChart              *chart // where buy and hold would flatten the equity
	PriceCharts, TradeCharts   []*chart
	TradeTable, SymbolTable    table
}

// HTML returns the report as one page, which has no script and loads nothing.
func HTML(run *backtests.Run) ([]byte, error) {
	s, trades := newFormatter(run), len(run.Trades)
	p := page{formatter: s, Style: template.CSS(pageStyle), DrawdownChart: s.drawdownChart()}
	p.EquityChart = s.equityChart("Equity against the benchmark", s.buyAndHoldEquity())
	if span := slices.Max(s.Equity) - slices.Min(s.Equity); span > 0 &&
		span < (p.EquityChart.high-p.EquityChart.low)/6 {
		p.StrategyChart = s.equityChart("The strategy alone, on its own scale", nil)
	}
	p.PriceCharts, p.TradeCharts, p.SymbolTable = s.priceCharts(), s.tradeCharts(), s.symbolTable(mostListed)
	p.TradeTable = s.tradeTable(max(0, trades-mostListed), trades)
	if trades > mostListed {
		p.TradeTable.Caption = fmt.Sprintf("The last %d of %s. --csv prints them all.", mostListed,
			count(trades).Text)
	}
	layout, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = layout.Execute(&out, p)
	return out.Bytes(), err
}

// priceCharts show the trades, where they are all in one symbol.
func (s *formatter) priceCharts() (charts []*chart) {
	switch {
	case s.Symbol == "":
		return nil
	case len(s.Trades) <= mostMarked:
		charts = append(charts, s.priceChart("Closing prices, with every trade", s.barAt(time.Unix(s.Times[0], 0)), 0))
	default:
		charts = append(charts, s.lastTradesChart(mostMarked))
	}
	if len(s.Trades) > 2*closeUp {
		charts = append(charts, s.lastTradesChart(closeUp))
	}
	return charts
}

func (s *formatter) barAt(at time.Time) int {
	bar, _ := slices.BinarySearch(s.Bars.Time, at.Unix())
	return bar
}

// rowAt is the point of the equity curve at a time.
func (s *formatter) rowAt(at time.Time) int {
	row, _ := slices.BinarySearch(s.Times, at.Unix())
	return row
}

// buyAndHoldEquity is what all the cash would be worth in the benchmark, or nil if that has no meaning.
func (s *formatter) buyAndHoldEquity() []float64 {
	if s.Benchmark == nil {
		return nil
	}
	held := make([]float64, len(s.Benchmark))
	for i, worth := range s.Benchmark {
		held[i] = s.Equity[0] * worth / s.Benchmark[0]
	}
	return held
}

func (s *formatter) equityChart(label string, held []float64) *chart {
	c := newChart(label, s.Times, "", s.Equity, held)
	if held != nil {
		c.addLine("hold", held)
	}
	c.addLine("equity", s.Equity)
	if s.Sweep != nil && s.Sweep.HeldOutFrom != nil {
		c.HeldOutFrom = c.x(s.rowAt(*s.Sweep.HeldOutFrom))
	} else if s.HeldOut != nil {
		c.HeldOutFrom = c.x(s.rowAt(s.HeldOut.From))
	}
	return c
}

// drawdowns gives each value's fall from the highest so far, in percent.
func drawdowns(values []float64) []float64 {
	falls, peak := make([]float64, len(values)), 0.0
	for i, value := range values {
		peak = max(peak, value)
		falls[i] = 100 * (value/peak - 1)
	}
	return falls
}

func (s *formatter) drawdownChart() *chart {
	own, held := drawdowns(s.Equity), drawdowns(s.Benchmark)
	c := newChart("Drawdown from the highest equity so far", s.Times, "%", own, held, []float64{0})
	if s.Benchmark != nil {
		c.addLine("hold", held)
	}
	c.addArea("drawdown", own)
	return c
}

func (s *formatter) lastTradesChart(trades int) *chart {
	first := len(s.Trades) - trades
	entry := s.barAt(s.Trades[first].EntryTime)
	from := max(0, entry-(s.Bars.Len()-entry)/30)
	label := fmt.Sprintf("The last %d of %s trades, from %s", trades, count(len(s.Trades)).Text,
		s.when(s.Trades[first].EntryTime))
	return s.priceChart(label, from, first)
}

// onChart adjusts a price that traded at a time for the later splits, as the bars are.
func (s *formatter) onChart(price float64, at time.Time) float64 {
	return price / backtest.SharesAfter(s.Actions, at.Unix())
}

// priceChart draws the bars from one on, and the trades from one on.
func (s *formatter) priceChart(label string, firstBar, firstTrade int) *chart {
	bars, trades := s.Bars.Slice(firstBar, s.Bars.Len()), slices.Clone(s.Trades[firstTrade:])
	if s.OpenPosition != nil {
		trades = append(trades, api.BacktestTrade{
			OpenTrade: *s.OpenPosition, ExitTime: s.Summary.To,
			ExitPrice: bars.Close[bars.Len()-1] * backtest.SharesAfter(s.Actions, s.Summary.To.Unix()),
		})
	}
	var fills []float64
	for _, trade := range trades {
		fills = append(fills, s.onChart(trade.EntryPrice, trade.EntryTime), s.onChart(trade.ExitPrice, trade.ExitTime))
	}
	c := newChart(label, bars.Time, "", bars.Close, fills)
	c.addLine("price", bars.Close)
	for _, trade := range trades {
		open, end := trade.ExitReason == "", "still open"
		if !open {
			end = fmt.Sprintf("%s at %s on %s", exitWords[trade.ExitReason], s.price(trade.ExitPrice).Text,
				s.when(trade.ExitTime))
		}
		c.Marks = append(c.Marks, mark{
			X1: c.x(s.barAt(trade.EntryTime) - firstBar), Y1: c.y(s.onChart(trade.EntryPrice, trade.EntryTime)),
			X2: c.x(s.barAt(trade.ExitTime) - firstBar), Y2: c.y(s.onChart(trade.ExitPrice, trade.ExitTime)),
			Short: trade.Side == api.Short, Won: trade.Pnl > 0, Open: open,
			Title: fmt.Sprintf("%s at %s on %s; %s; P/L %s", trade.Side, s.price(trade.EntryPrice).Text,
				s.when(trade.EntryTime), end, s.profit(&trade.Pnl).Text),
		})
	}
	return c
}
