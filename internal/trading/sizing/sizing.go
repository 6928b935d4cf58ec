// Package sizing is the one rule for turning a risk into a quantity. The desk
// and the backtester both use it.
package sizing

import "github.com/tickside/tickside/api/decimal"

// PercentOf returns that percent of an amount, exactly.
func PercentOf(amount, percent decimal.Decimal) decimal.Decimal { return amount.Mul(percent).Shift(-2) }

// Quantity is the most units, in whole steps, that a budget pays for at perUnit
// each. For a risk, perUnit is the distance to the stop in the account's
// currency. It rounds down, so it may be 0.
func Quantity(budget, perUnit, step decimal.Decimal) decimal.Decimal {
	perStep := perUnit.Mul(step)
	if !budget.IsPositive() || !perStep.IsPositive() {
		return decimal.Zero
	}
	steps, _ := budget.QuoRem(perStep, 0)
	return steps.Mul(step)
}
