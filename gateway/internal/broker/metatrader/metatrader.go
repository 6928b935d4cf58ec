// Package metatrader holds what the MetaTrader 4 and 5 drivers share.
package metatrader

import (
	"hash/fnv"
	"math"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
)

// Magic is the number, from 1 to 2³¹−1, that marks the order with a client id.
// Brokers rewrite comments but keep this. Orders outlive a release, so the formula must not change.
func Magic(clientID string) int64 {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(clientID))
	return int64(hash.Sum32()%math.MaxInt32) + 1
}

// ClientID returns the id that starts an order's comment, if the magic number bears it out, or else "".
func ClientID(magic int64, comment string) string {
	if len(comment) < broker.ClientIDLength || Magic(comment[:broker.ClientIDLength]) != magic {
		return ""
	}
	return comment[:broker.ClientIDLength]
}

// Contract is how a symbol is sized. Size is the units in a lot; Step is in lots.
type Contract struct{ Size, Step api.Decimal }

// Units is the quantity in a number of lots.
func (c Contract) Units(lots api.Decimal) api.Decimal { return lots.Mul(c.Size) }

// Lots never rounds: a quantity that is off the step, or not above 0, is api.BrokerRejected.
func (c Contract) Lots(units api.Decimal) (api.Decimal, error) {
	step := c.Units(c.Step)
	if !c.Size.IsPositive() || !step.IsPositive() {
		return decimal.Zero, broker.Rejected("the symbol's lot size or lot step is unknown")
	}
	steps, rest := units.QuoRem(step, 0)
	if !steps.IsPositive() || !rest.IsZero() {
		return decimal.Zero, broker.Rejected("%s units is not a whole number of steps of %s lots (%s units)", units,
			c.Step, step)
	}
	return steps.Mul(c.Step), nil
}

// Level reads a stop or target, where 0 means none.
func Level(price api.Decimal) *api.Decimal {
	if price.IsZero() {
		return nil
	}
	return &price
}

// LevelOrZero writes a stop or target.
func LevelOrZero(level *api.Decimal) api.Decimal {
	if level == nil {
		return decimal.Zero
	}
	return *level
}

// Pip is that of a currency pair with so many decimal places. A third or fifth is a tenth of a pip.
func Pip(digits int32) api.Decimal {
	if digits == 3 || digits == 5 {
		digits--
	}
	return decimal.New(1, -digits)
}
