package desk

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
)

// mostBrokerTerms bounds the symbols that a broker is asked about, as each takes a request or more of its rate limit.
const mostBrokerTerms = 25

// GetAccountTerms answers get_account_terms.
func (d *Desk) GetAccountTerms(ctx context.Context, request *api.AccountTermsRequest) (*api.AccountTerms, error) {
	return read(ctx, d, api.AccountQuery{AccountRef: request.AccountRef}, func(s *session) (*api.AccountTerms, error) {
		if s.AccountErr != nil {
			return nil, s.AccountErr
		}
		limits, err := json.Marshal(s.Policy.Limits)
		terms := &api.AccountTerms{AccountHeader: s.Header(), Currency: s.Snapshot.Currency, Limits: limits}
		symbols := request.Symbols
		if paper := s.enforced.Paper; paper != nil {
			terms.Costs = &api.Costs{
				CommissionPct: paper.CommissionPct.InexactFloat64(), SlippagePct: paper.SlippagePct.InexactFloat64(),
				CommissionPerOrder: paper.CommissionPerOrder.InexactFloat64(),
			}
		} else if len(symbols) > mostBrokerTerms {
			symbols = symbols[:mostBrokerTerms]
			terms.Warnings = append(terms.Warnings, fmt.Sprintf(
				"The broker was asked for the terms of the first %d symbols; the rest have those of their feed.",
				mostBrokerTerms))
		}
		s.addSymbolTerms(terms, symbols)
		return terms, err
	})
}

func (s *session) addSymbolTerms(terms *api.AccountTerms, symbols []string) {
	var unread int
	var firstProblem string
	terms.Symbols = []api.SymbolTerms{}
	for _, symbol := range symbols {
		market, err := s.Quote(symbol)
		if err != nil {
			if unread == 0 {
				firstProblem = symbol + ": " + api.AsError(err).Message
			}
			unread++
			continue
		}
		terms.Symbols = append(terms.Symbols, SymbolTerms(symbol, market))
	}
	if unread > 0 {
		terms.Warnings = append(terms.Warnings, fmt.Sprintf("The account has no price for %d of the symbols now, so "+
			"it may be unable to trade them. They were tested with their feed's terms. %s", unread, firstProblem))
	}
}

// SymbolTerms are those that a broker's quote shows.
func SymbolTerms(symbol string, market broker.InstrumentQuote) api.SymbolTerms {
	quote := market.Quote
	return api.SymbolTerms{
		Symbol: symbol, Instrument: market.Instrument,
		BelowLast: quote.Last.Sub(quote.Bid).InexactFloat64(), AboveLast: quote.Ask.Sub(quote.Last).InexactFloat64(),
	}
}
