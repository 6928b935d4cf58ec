package report

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/backtest"
)

// shaded colours a cell's background green for a gain or red for a loss, with a strength from 0 to 1.
func shaded(text string, gain, strength float64) cell {
	const shades = 4
	if gain == 0 {
		return cell{Text: text}
	}
	class := "up"
	if gain < 0 {
		class = "down"
	}
	return cell{text, fmt.Sprint(class, max(1, math.Ceil(shades*strength)))}
}

// Months has a row for each year, with its months' returns, its own and the benchmark's.
func (s *formatter) Months() table {
	t := table{Caption: "In percent. The first and the last may be parts of a month.", Header: []cell{words("Year")}}
	for month := time.January; month <= time.December; month++ {
		t.Header = append(t.Header, cell{Text: month.String()[:3]})
	}
	t.Header = slices.Insert(t.Header, 1, cell{Text: "Return"}, cell{Text: "Benchmark"})
	const beforeJanuary = 2
	rows := map[int][]cell{}
	for _, year := range s.Summary.Yearly {
		row := make([]cell, len(t.Header))
		row[0] = words(fmt.Sprint(year.Year))
		row[1], row[2] = signed(&year.ReturnPct, 1, ""), signed(year.BenchmarkPct, 1, "")
		rows[year.Year], t.Rows = row, append(t.Rows, row)
	}
	var largest float64
	for _, month := range s.Monthly {
		if month.Pct != nil {
			largest = max(largest, math.Abs(*month.Pct))
		}
	}
	for _, month := range s.Monthly {
		if row := rows[month.Start.Year()]; row != nil && month.Pct != nil {
			text := signed(month.Pct, 1, "").Text
			row[beforeJanuary+month.Start.Month()] = shaded(text, *month.Pct, math.Abs(*month.Pct)/largest)
		}
	}
	return t
}

// symbolTable lists each symbol's result. Of more than most, it lists the best and the worst.
func (s *formatter) symbolTable(most int) table {
	t := table{Caption: "P/L includes any open position.", Header: []cell{
		words("Symbol"), {Text: "P/L"}, {Text: "Closed trades"}, {Text: "Win rate"}, {Text: "Profit factor"},
	}}
	listed := s.BySymbol
	if all := len(listed); all > most {
		listed = slices.Concat(listed[:most/2], listed[all-most/2:])
		t.Caption = fmt.Sprintf("The best %d and the worst %[1]d of %s symbols. %s", most/2, count(all).Text, t.Caption)
	}
	for _, r := range listed {
		t.Rows = append(t.Rows, []cell{
			words(r.Symbol), s.profit(&r.NetPnl), count(r.Trades), number(r.WinRatePct, 1, "%"),
			number(r.ProfitFactor, 2, ""),
		})
	}
	return t
}

// Windows lists a walk-forward's windows, or has no rows.
func (s *formatter) Windows() (t table) {
	if s.WalkForward == nil {
		return t
	}
	t.Caption = fmt.Sprintf("Each window trades the best of %s combinations by %s, chosen on the bars before it.",
		count(s.Sweep.Combinations).Text, s.Sweep.RankBy)
	settings := slices.Sorted(maps.Keys(s.WalkForward.Windows[0].Params))
	t.Header = []cell{
		words("Unseen from"), {Text: "Return"}, {Text: "Buy and hold"}, {Text: "Sharpe"}, {Text: "Sharpe in training"},
		{Text: "Drawdown"}, {Text: "Trades"},
	}
	for _, setting := range settings {
		t.Header = append(t.Header, cell{Text: setting})
	}
	t.Header = append(t.Header, words("Unseen to"), words("Trained from"))
	for _, w := range s.WalkForward.Windows {
		unseen := &w.OutOfSample
		row := []cell{
			words(s.when(w.TestFrom)), signed(&unseen.ReturnPct, 2, "%"), number(unseen.BuyAndHoldPct, 2, "%"),
			number(unseen.Sharpe, 2, ""), number(w.InSample.Sharpe, 2, ""), number(&unseen.MaxDrawdownPct, 2, "%"),
			count(unseen.Trades),
		}
		for _, setting := range settings {
			row = append(row, cell{Text: shortest(w.Params[setting])})
		}
		t.Rows = append(t.Rows, append(row, words(s.when(w.TestTo)), words(s.when(w.TrainFrom))))
	}
	return t
}

// mostHeatValues bounds each side of the heat map.
const mostHeatValues = 40

// HeatMap shows every result of a sweep of two settings, or has no rows.
func (s *formatter) HeatMap() (t table) {
	g := s.Grid
	if g == nil {
		return t
	}
	t.Caption = fmt.Sprintf("Each combination's %s on the bars ranked, with %s down and %s across. Green made money, "+
		"red lost it, and the leader is outlined. A broad green area is better evidence than one good cell.",
		s.Sweep.RankBy, g.Rows.Path, g.Columns.Path)
	leaderRow, top, bottom := s.aroundLeader(g.Rows)
	leaderColumn, left, right := s.aroundLeader(g.Columns)
	if max(len(g.Rows.Values), len(g.Columns.Values)) > mostHeatValues {
		t.Caption += fmt.Sprintf(" Only the %d values nearest the leader's are shown.", mostHeatValues)
	}
	heatCell := s.heatCells()
	t.Header = []cell{{}}
	for _, value := range g.Columns.Values[left:right] {
		t.Header = append(t.Header, cell{Text: shortest(value)})
	}
	for row := top; row < bottom; row++ {
		cells := []cell{{shortest(g.Rows.Values[row]), "label"}}
		for _, p := range g.Cells[row][left:right] {
			cells = append(cells, heatCell(p))
		}
		t.Rows = append(t.Rows, cells)
	}
	t.Rows[leaderRow-top][1+leaderColumn-left].Class += " leader"
	return t
}

// heatCells gives a function that shows a combination's result: the better it ranks, the stronger its green or the
// weaker its red.
func (s *formatter) heatCells() func(*api.Performance) cell {
	metric, worst, best := s.Sweep.RankBy, math.Inf(1), math.Inf(-1)
	for _, p := range slices.Concat(s.Grid.Cells...) {
		if p != nil && !math.IsNaN(backtest.Score(p, metric)) {
			worst, best = min(worst, backtest.Score(p, metric)), max(best, backtest.Score(p, metric))
		}
	}
	return func(p *api.Performance) cell {
		if p == nil {
			return cell{}
		}
		strength := (backtest.Score(p, metric) - worst) / (best - worst)
		switch {
		case math.IsNaN(strength):
			strength = 0
		case p.NetPnl < 0:
			strength = 1 - strength
		}
		return shaded(number(backtest.Figure(p, metric), 2, "").Text, p.NetPnl, strength)
	}
}

// aroundLeader gives the place of the leader's value on an axis, and the range of places to show.
func (s *formatter) aroundLeader(axis api.SweepAxis) (leader, from, to int) {
	leader = slices.Index(axis.Values, s.Ranking[0].Params[axis.Path])
	from = max(0, min(leader-mostHeatValues/2, len(axis.Values)-mostHeatValues))
	return leader, from, min(from+mostHeatValues, len(axis.Values))
}
