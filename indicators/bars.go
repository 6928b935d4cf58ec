// Package indicators is the compute core: every indicator, structure and
// summary, as pure functions over columns of bars. NaN stands for "no value".
package indicators

// Bars holds one column per bar field, oldest bar first. All columns have the
// same length, prices are finite, and times rise strictly.
type Bars struct {
	Time   []int64 // the bar's start, Unix seconds
	Open   []float64
	High   []float64
	Low    []float64
	Close  []float64
	Volume []float64
}

// Bar is one row of Bars.
type Bar struct {
	Time                           int64
	Open, High, Low, Close, Volume float64
}

// MakeBars returns empty Bars with room for capacity rows.
func MakeBars(capacity int) Bars {
	column := func() []float64 { return make([]float64, 0, capacity) }
	return Bars{make([]int64, 0, capacity), column(), column(), column(), column(), column()}
}

// Len is the number of bars.
func (b *Bars) Len() int { return len(b.Time) }

// At returns bar i.
func (b *Bars) At(i int) Bar {
	return Bar{b.Time[i], b.Open[i], b.High[i], b.Low[i], b.Close[i], b.Volume[i]}
}

// Append adds a bar at the end.
func (b *Bars) Append(bar Bar) {
	b.Time = append(b.Time, bar.Time)
	b.Open = append(b.Open, bar.Open)
	b.High = append(b.High, bar.High)
	b.Low = append(b.Low, bar.Low)
	b.Close = append(b.Close, bar.Close)
	b.Volume = append(b.Volume, bar.Volume)
}

// Slice returns bars from..to-1, sharing b's memory.
func (b *Bars) Slice(from, to int) Bars {
	return Bars{b.Time[from:to], b.Open[from:to], b.High[from:to], b.Low[from:to], b.Close[from:to], b.Volume[from:to]}
}
