package reconcile

import (
	"strings"
	"sync"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
)

// Terms remembers each symbol's terms as last read, so that an exit need not wait for a price.
type Terms struct{ bySymbol sync.Map }

// Remember keeps all of a read but its price.
func (t *Terms) Remember(symbol string, market broker.InstrumentQuote) {
	market.Quote = api.Quote{}
	t.bySymbol.Store(strings.ToUpper(symbol), market)
}

// Of returns a symbol's terms, with a blank quote.
func (t *Terms) Of(symbol string) (terms broker.InstrumentQuote, known bool) {
	stored, _ := t.bySymbol.Load(strings.ToUpper(symbol))
	terms, known = stored.(broker.InstrumentQuote)
	return terms, known
}
