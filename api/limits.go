package api

// Limits that hold on every surface. docs/limits.md explains them.
const (
	MaxBodyBytes   = 32 << 20
	MaxJSONDepth   = 64
	MaxListLength  = 10_000 // entries in a list argument; bars have their own limit
	MaxSymbols     = 1000
	MaxBatch       = 100 // JSON-RPC messages
	MaxOutputs     = 500
	MaxWindow      = 100_000
	MaxValues      = 12_000_000    // bars × series
	MaxWindowSteps = 1_000_000_000 // bars × window, over the outputs that visit their whole window

	DefaultMaxBars = 100_000
	DefaultMinBars = 50

	// ModelReplyBytes is the size that a reply to default arguments is cut to.
	ModelReplyBytes = 10_000
	// ModelResultBytes leaves room in that for the warning that the reply was cut.
	ModelResultBytes = ModelReplyBytes - 150
)
