package broker

import (
	"context"

	"github.com/tickside/tickside/api"
)

// Streamer is a broker that pushes updates. Polling remains the truth: a stream only makes the desk look sooner.
//
// Each method makes one connection, and returns when the context ends or the connection fails or falls silent.
// The desk connects again. The methods run beside any other call, and their callbacks do not block.
type Streamer interface {
	// StreamOrders calls changed once it is subscribed, and then whenever an order or a position may have changed.
	StreamOrders(ctx context.Context, changed func()) error
	// StreamPrices calls update with each new price of the symbols. A quote has its symbol as given here, its time,
	// bid, ask and last. Symbols that the broker does not stream are left out.
	StreamPrices(ctx context.Context, symbols []string, update func(api.Quote)) error
}
