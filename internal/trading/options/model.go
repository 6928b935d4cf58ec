// Package options is the arithmetic of options: prices and Greeks by
// Black-Scholes, and what a set of them can lose and must have behind it.
package options

import (
	"math"
	"time"

	"github.com/tickside/tickside/api"
)

// UsualRatePct is the interest that is assumed where a caller cannot give one.
const UsualRatePct = 4

// The range in which an implied volatility is sought.
const leastVolatility, mostVolatility = 0.001, 10.0

// Model is a European option on a stock that pays no dividend.
type Model struct {
	Call         bool
	Spot, Strike float64
	Years        float64
	// Rate and Volatility are fractions a year; the rate is compounded continuously.
	Rate, Volatility float64
}

// Years is the time between two moments, in years of 365 days, and never below 0.
func Years(from, to time.Time) float64 { return max(0, to.Sub(from).Hours()/(24*365)) }

func normal(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }

func (m Model) sign() float64 {
	if m.Call {
		return 1
	}
	return -1
}

func (m Model) discountedStrike() float64 { return m.Strike * math.Exp(-m.Rate*m.Years) }

// distances are d₁ = ln(S/Ke^−rT)/σ√T + σ√T/2, and d₂ = d₁ − σ√T.
func (m Model) distances() (d1, d2 float64) {
	deviation := m.Volatility * math.Sqrt(m.Years)
	d1 = math.Log(m.Spot/m.discountedStrike())/deviation + deviation/2
	return d1, d1 - deviation
}

// Price is per unit of the underlying.
func (m Model) Price() float64 {
	if m.Years == 0 || m.Volatility == 0 {
		return max(0, m.sign()*(m.Spot-m.discountedStrike()))
	}
	d1, d2 := m.distances()
	return max(0, m.sign()*(m.Spot*normal(m.sign()*d1)-m.discountedStrike()*normal(m.sign()*d2)))
}

// Greeks are per unit of the underlying: theta for a calendar day, vega and rho for one percentage point.
type Greeks struct{ Delta, Gamma, Theta, Vega, Rho float64 }

// Greeks needs time and volatility above 0.
func (m Model) Greeks() Greeks {
	d1, d2 := m.distances()
	density, root := math.Exp(-d1*d1/2)/math.Sqrt(2*math.Pi), math.Sqrt(m.Years)
	exercise := m.sign() * m.discountedStrike() * normal(m.sign()*d2)
	return Greeks{
		Delta: m.sign() * normal(m.sign()*d1),
		Gamma: density / (m.Spot * m.Volatility * root),
		Theta: (-m.Spot*density*m.Volatility/(2*root) - m.Rate*exercise) / 365,
		Vega:  m.Spot * density * root / 100,
		Rho:   m.Years * exercise / 100,
	}
}

// Implied returns the model with the volatility that gives that price, if one from 0.1% to 1000% does.
func (m Model) Implied(price float64) (Model, bool) {
	priceAt := func(volatility float64) float64 {
		m.Volatility = volatility
		return m.Price()
	}
	low, high := leastVolatility, mostVolatility
	if m.Years == 0 || !(priceAt(low) < price && price < priceAt(high)) {
		return m, false
	}
	for high-low > 1e-9 { // the price rises with volatility
		if middle := (low + high) / 2; priceAt(middle) < price {
			low = middle
		} else {
			high = middle
		}
	}
	return m, true
}

// Fit returns the model of an option that trades at a price. One that has no time value left, as is usual deep in the
// money, gets the least volatility. It fails for an option that has expired, or whose price no volatility explains.
func Fit(terms *api.OptionTerms, price api.Decimal, underlying api.Quote) (Model, bool) {
	m := Model{
		Call: terms.Type == api.Call, Spot: underlying.Last.InexactFloat64(), Strike: terms.Strike.InexactFloat64(),
		Years: Years(underlying.Timestamp, terms.ExpiresAt), Rate: UsualRatePct / 100.0, Volatility: leastVolatility,
	}
	if m.Years == 0 || m.Spot <= 0 {
		return m, false
	}
	if price.InexactFloat64() <= m.Price() {
		return m, true
	}
	return m.Implied(price.InexactFloat64())
}

// ChanceAbove is the risk-neutral probability that the underlying ends above a level.
func (m Model) ChanceAbove(level float64) float64 {
	m.Strike = level
	_, d2 := m.distances()
	return normal(d2)
}
