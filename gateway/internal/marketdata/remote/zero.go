package remote

import "github.com/tickside/tickside/api"

// NilIfZero is nil for the 0 that a service sends for a price or volume that it lacks.
func NilIfZero(value api.Decimal) *api.Decimal {
	if !value.IsPositive() {
		return nil
	}
	return &value
}
