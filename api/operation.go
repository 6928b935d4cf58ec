package api

// Spec describes an operation to people and models.
type Spec struct {
	Name  string
	Title string
	// Description says what it returns and when to call it.
	Description string
	// Example is arguments that work on the demo market, as JSON.
	Example string
	Scope   Scope
	Effect  Effect
	// OpenWorld is set when it may reach a broker or a feed.
	OpenWorld bool
	// ImageType is the media type of a result that is an image, not JSON.
	ImageType string
	// HasApp is set when a chat can show its result as an interactive page.
	HasApp bool
}

// Effect says what running an operation changes, and so whether it may be retried.
type Effect struct {
	Writes      bool
	Destructive bool
	// Accumulates is set when a second identical call does more than the first.
	Accumulates bool
	// SendsOrders puts an operation behind --enable-write, whatever its scope.
	SendsOrders bool
}

// Operation ties a Spec to its input and output models, so that the sidecar and
// the gateway cannot disagree about them.
type Operation[In, Out any] struct{ Spec }

// NoArguments is the input of an operation that takes none.
type NoArguments struct{}

// List is a list of names, sent as an array or as one comma-separated string.
type List []string
