package demo

import (
	"fmt"
	"hash/fnv"
	"math"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/trading/calendar"
)

const numberedStocks = 50

// market is one symbol: its contract terms and the character of its prices.
type market struct {
	terms      api.Instrument
	decimals   int32 // a tick is 10^-decimals
	usual      int64 // the price at level zero, in ticks
	spread     int64 // ask minus bid, in ticks; even, so that last is the mid
	volatility int64 // the usual deviation of a day's move, as a level
	overnight  int64 // the ratio of an ordinary day's variance that falls in its opening gap
	volume     int64 // of a usual day
	seed       noise
	phase      int64 // days; keeps the symbols' swings out of step
}

func basisPoints(count int64) int64 { return count << levelBits / 10_000 }

func newMarkets() []*market {
	number := decimal.RequireFromString
	markets := []*market{
		stock("DEMO-STOCK", 240_00, 150, 20_000_000),
		{
			terms: api.Instrument{
				Symbol: "DEMO-FX", Description: "Made-up currency pair", AssetClass: api.Forex, BaseCurrency: "EUR",
				Pip: number("0.0001"), Step: number("1000"), LotSize: number("100000"), Leverage: number("30"),
			},
			decimals: 5, usual: 1_10000, spread: 10, volatility: basisPoints(40), overnight: one / 200, volume: 150_000,
		},
		{
			terms: api.Instrument{
				Symbol: "DEMO-GOLD", Description: "Made-up metal", AssetClass: api.Commodity,
				Pip: number("0.01"), Step: number("1"), LotSize: number("100"), Leverage: number("20"),
			},
			decimals: 2, usual: 2400_00, spread: 30, volatility: basisPoints(90), overnight: one / 100, volume: 250_000,
		},
		{
			terms: api.Instrument{
				Symbol: "DEMO-COIN", Description: "Made-up coin", AssetClass: api.Crypto,
				Pip: number("1"), Step: number("0.0001"), LotSize: number("1"), Leverage: number("1"),
			},
			decimals: 2, usual: 40_000_00, spread: 4_00, volatility: basisPoints(250), overnight: one / 200,
			volume: 30_000,
		},
	}
	for i := 1; i <= numberedStocks; i++ {
		symbol := fmt.Sprintf("DEMO-%03d", i)
		random := seedOf(symbol).fork(termsStream)
		markets = append(markets, stock(symbol, random.between(45_00, 320_00), random.between(110, 220),
			random.between(500_000, 12_000_000)))
	}
	for _, m := range markets {
		m.seed = seedOf(m.terms.Symbol)
		m.phase = int64(m.seed % (1 << anchorOctave))
		m.terms.Currency, m.terms.Hours, m.terms.MarketHours = "USD", "24/7", calendar.Always.Description()
		m.terms.Tick, m.terms.MinQuantity = m.decimal(1), m.terms.Step
	}
	return markets
}

func stock(symbol string, cents, dailyBasisPoints, volume int64) *market {
	whole := decimal.NewFromInt(1)
	return &market{
		terms: api.Instrument{
			Symbol: symbol, Description: "Made-up stock", AssetClass: api.Stock,
			Pip: decimal.New(1, -2), Step: whole, LotSize: whole, Leverage: whole,
		},
		decimals: 2, usual: cents, spread: 2, volatility: basisPoints(dailyBasisPoints), overnight: one / 10,
		volume: volume,
	}
}

func seedOf(symbol string) noise {
	hash := fnv.New64a()
	hash.Write([]byte(symbol))
	return noise(hash.Sum64())
}

func (m *market) ticks(level int64) int64 { return grow(m.usual, level) }

func (m *market) decimal(ticks int64) api.Decimal { return decimal.New(ticks, -m.decimals) }

// price divides two exact numbers, which gives the float64 nearest the decimal.
func (m *market) price(level int64) float64 {
	return float64(m.ticks(level)) / math.Pow10(int(m.decimals))
}
