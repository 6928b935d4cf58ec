package indicators

import "sync"

// Frame is the workspace for one set of bars. It hands out pooled columns and caches the blocks
// that several indicators share. It is not safe for concurrent use.
type Frame struct {
	Bars
	lent   []*[]float64
	shared map[blockKey]any
	// placeholder stands where an output is undefined and wickworks reports 0.
	placeholder float64
}

// blockKey names a shared block, such as {"ema", 21}.
type blockKey struct {
	name   string
	length int
}

var columnPool = sync.Pool{New: func() any { return new([]float64) }}

// NewFrame returns a workspace over at least one bar.
func NewFrame(bars Bars) *Frame {
	return &Frame{Bars: bars, shared: map[blockKey]any{}}
}

// NewFrameWithoutPlaceholders is like NewFrame, but its outputs have no value where wickworks
// reports 0 for one that is undefined, such as a session's high outside the session.
func NewFrameWithoutPlaceholders(bars Bars) *Frame {
	f := NewFrame(bars)
	f.placeholder = noValue
	return f
}

// Release recycles the frame's columns. Results computed on it become invalid.
func (f *Frame) Release() {
	for _, column := range f.lent {
		columnPool.Put(column)
	}
	f.lent = nil
	clear(f.shared)
}

// column returns a pooled column of one value per bar. Its contents are arbitrary.
func (f *Frame) column() []float64 {
	column, _ := columnPool.Get().(*[]float64)
	if cap(*column) < f.Len() {
		*column = make([]float64, f.Len())
	}
	f.lent = append(f.lent, column)
	return (*column)[:f.Len()]
}

// shared builds a block the first time it is asked for on this frame.
func shared[T any](f *Frame, name string, length int, build func() T) T {
	key := blockKey{name, length}
	block, ok := f.shared[key].(T)
	if !ok {
		block = build()
		f.shared[key] = block
	}
	return block
}
