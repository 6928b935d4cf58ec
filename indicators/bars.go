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
	// Periods says where the market's days end. If it is nil, they are those of UTC.
	Periods Periods
}

// Bar is one row of Bars.
type Bar struct {
	Time                           int64
	Open, High, Low, Close, Volume float64
}

// MakeBars returns empty Bars with room for capacity rows.
func MakeBars(capacity int) Bars {
	column := func() []float64 { return make([]float64, 0, capacity) }
	return Bars{
		Time: make([]int64, 0, capacity), Open: column(), High: column(), Low: column(), Close: column(),
		Volume: column(),
	}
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
	return Bars{
		Time: b.Time[from:to], Open: b.Open[from:to], High: b.High[from:to], Low: b.Low[from:to],
		Close: b.Close[from:to], Volume: b.Volume[from:to], Periods: b.Periods,
	}
}
