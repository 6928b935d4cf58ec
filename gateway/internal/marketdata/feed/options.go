package feed

import (
	"context"
	"time"

	"github.com/tickside/tickside/api"
)

// OptionFeed is a Feed that also has options. Its contracts' symbols work in its other methods.
type OptionFeed interface {
	OptionChain(ctx context.Context, query OptionQuery) (OptionChain, error)
}

// OptionQuery asks for the contracts of one expiration.
type OptionQuery struct {
	Underlying string
	// Expiration is yyyy-mm-dd, or empty for the nearest. One that is not listed is an api.NotFound error.
	Expiration string
	// Strikes is how many to give on each side of the money.
	Strikes int
}

// OptionChain answers an OptionQuery.
type OptionChain struct {
	Underlying  api.Quote
	Expirations []string // every one that is listed, rising
	Contracts   []OptionContract
}

// OptionContract is one option. What the source does not give is nil.
type OptionContract struct {
	Symbol     string
	Call       bool
	Strike     api.Decimal
	Expiration string
	ExpiresAt  time.Time
	// Multiplier is the units of the underlying in one contract or lot.
	Multiplier     api.Decimal
	Bid, Ask, Last *api.Decimal
	QuotedAt       time.Time
	Volume         *int64
	OpenInterest   *int64
}
