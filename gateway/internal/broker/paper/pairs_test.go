package paper_test

import (
	"testing"

	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/marketdata"
)

func TestAPairsProfitIsInTheAccountsCurrency(t *testing.T) {
	w := newFixture(t)
	w.list("USDJPY", "150")
	w.place("buy 10000 USDJPY")
	w.bars("USDJPY", flat("160")...)
	w.place("sell 10000 USDJPY")
	w.wantBalances("100625", "100625", "0") // 100,000 yen at 160
}

func TestAPositionBookedWithoutARateKeepsItsTerms(t *testing.T) {
	w := newFixture(t)
	w.market.Overrides["USDJPY"] = marketdata.Override{Currency: new("USD"), Leverage: new(decimal.NewFromInt(1))}
	w.list("USDJPY", "150")
	w.place("buy 100 USDJPY")
	delete(w.market.Overrides, "USDJPY")
	w.place("sell 100 USDJPY")
	w.wantBalances("100000", "100000", "0")
}
