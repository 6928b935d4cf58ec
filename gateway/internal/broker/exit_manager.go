package broker

import (
	"context"

	"github.com/tickside/tickside/gateway/internal/managed"
)

// ExitManager is a broker that trails stops and fills targets itself. A simulator must, as it goes through many bars
// in one call. It takes an entry's exits from Request.Managed, and reports a position's in Position.Managed.
type ExitManager interface {
	// ManageExits replaces a position's managed exits; nil removes them.
	ManageExits(ctx context.Context, position Position, exits *managed.Exits) error
	// AverageRange is the ATR of the bars that it trails a symbol on. It is 0 if the symbol is not on a bar file.
	AverageRange(ctx context.Context, symbol string, length int) (float64, error)
}
