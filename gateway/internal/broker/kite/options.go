package kite

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/india"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
)

// indexRoots are the indices whose options go by another name.
var indexRoots = map[string]string{
	"NIFTY 50": "NIFTY", "NIFTY BANK": "BANKNIFTY", "NIFTY FIN SERVICE": "FINNIFTY", "NIFTY MID SELECT": "MIDCPNIFTY",
	"NIFTY NEXT 50": "NIFTYNXT50",
}

func (i instrument) expiresAt() time.Time {
	day, _ := time.ParseInLocation(time.DateOnly, i.expiry, india.IST) // one with no date counts as expired
	return india.DerivativesClose(day).UTC()
}

// isOptionOn goes by the list's name, or where that is empty by the symbol, in which the year follows the root.
func (i instrument) isOptionOn(root string) bool {
	if i.kind != "CE" && i.kind != "PE" {
		return false
	}
	return i.description == root || i.description == "" && strings.HasPrefix(i.Name, root+i.expiresAt().Format("06"))
}

// root is the name under which a future's or option's underlying has its contracts listed, such as NIFTY.
func (i instrument) root() string {
	root, _, _ := strings.Cut(i.Name, i.expiresAt().Format("06"))
	return cmp.Or(i.description, root)
}

// optionTerms is nil for anything but an option. The underlying is spelled as its shares are, so that they count as
// cover.
func (i instrument) optionTerms() *api.OptionTerms {
	kind, isOption := map[string]api.OptionType{"CE": api.Call, "PE": api.Put}[i.kind]
	if !isOption {
		return nil
	}
	root := i.root()
	for index, known := range indexRoots {
		if known == root {
			root = index
		}
	}
	exchange := cmp.Or(map[string]string{"NFO": "NSE", "BFO": "BSE"}[i.Exchange], i.Exchange)
	return &api.OptionTerms{
		Underlying: exchange + ":" + root, Type: kind, Strike: i.strike, Expiration: i.expiry, ExpiresAt: i.expiresAt(),
	}
}

// OptionChain picks contracts from the list of instruments, and quotes them. Kite has no route for it.
func (b *Broker) OptionChain(ctx context.Context, query feed.OptionQuery) (chain feed.OptionChain, err error) {
	chain.Underlying, err = b.Quote(ctx, query.Underlying)
	if err != nil {
		return chain, err
	}
	exchange, name, _ := strings.Cut(chain.Underlying.Symbol, ":")
	list, err := b.list(ctx, cmp.Or(map[string]string{"NSE": "NFO", "BSE": "BFO"}[exchange], exchange))
	if err != nil {
		return chain, err
	}
	root := cmp.Or(indexRoots[name], name)
	var listed []feed.OptionContract
	for _, i := range list {
		if i.isOptionOn(root) {
			listed = append(listed, feed.OptionContract{
				Symbol: i.symbol(), Call: i.kind == "CE", Strike: i.strike, Expiration: i.expiry,
				ExpiresAt: i.expiresAt(), Multiplier: i.lot,
			})
		}
	}
	chain, err = remote.PickOptions("Kite", chain.Underlying, listed, query, b.env.Now())
	if err != nil {
		return chain, err
	}
	return chain, b.quoteOptions(ctx, chain.Contracts)
}

func (b *Broker) quoteOptions(ctx context.Context, contracts []feed.OptionContract) error {
	symbols := make([]string, len(contracts))
	for i, c := range contracts {
		symbols[i] = c.Symbol
	}
	quotes, err := b.fetchQuotes(ctx, symbols)
	for i := range contracts {
		c := &contracts[i]
		if q, quoted := quotes[c.Symbol]; quoted {
			c.Bid, c.Ask, c.Last = remote.NilIfZero(roundFloat(q.Depth.Buy[0].Price)),
				remote.NilIfZero(roundFloat(q.Depth.Sell[0].Price)), remote.NilIfZero(roundFloat(q.Last))
			c.QuotedAt, c.Volume, c.OpenInterest = q.madeAt(), new(q.Volume.IntPart()), new(q.OpenInterest.IntPart())
		}
	}
	return err
}
