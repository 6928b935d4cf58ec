package social

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"golang.org/x/text/currency"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/cache"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/gateway/internal/research"
)

const (
	stockTwitsName   = "stocktwits"
	bullish, bearish = "bullish", "bearish"
)

type stockTwits struct {
	client *httpclient.Client
	cache  *cache.Cache[string, research.Batch]
}

type stream struct {
	// Messages is nil if the reply is not a stream.
	Messages []struct {
		Body      string `json:"body"`
		CreatedAt string `json:"created_at"`
		User      struct {
			Username string `json:"username"`
		} `json:"user"`
		Entities struct {
			Sentiment struct {
				Basic string `json:"basic"`
			} `json:"sentiment"`
		} `json:"entities"`
	} `json:"messages"`
}

func newStockTwits(settings research.Settings) (research.Source, error) {
	if strings.Contains(settings.URL, "{") {
		return nil, fmt.Errorf("%s takes a base url, with no placeholder", stockTwitsName)
	}
	client, err := httpclient.New(settings.Service(cmp.Or(settings.URL, "https://api.stocktwits.com"),
		httpclient.Limit{Count: 200, Per: time.Hour}))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", stockTwitsName, err)
	}
	return &stockTwits{client, research.NewCache()}, nil
}

func (*stockTwits) Name() string { return stockTwitsName }

// Read fetches the newest page, of 30 posts.
func (s *stockTwits) Read(ctx context.Context, ticker string, _ research.Window) (research.Batch, error) {
	ticker = spelling(ticker)
	return s.cache.Get(ctx, ticker, func(ctx context.Context) (batch research.Batch, err error) {
		var page stream
		reply, err := s.client.Read(ctx, httpclient.Request{
			Path: httpclient.Path("/api/2/streams/symbol/%s.json", ticker), MaxBytes: research.StreamBytes,
		}, &page)
		switch {
		case api.HasCode(err, api.NotFound) && strings.Contains(string(reply.Body), `"errors"`):
			return batch, api.Errorf(api.UnknownSymbol, "%s has no symbol %s", stockTwitsName, ticker)
		case api.HasCode(err, api.NotFound), err == nil && page.Messages == nil:
			return batch, api.Errorf(api.FeedUnavailable, "%s answered %d with no stream of posts; check its url",
				stockTwitsName, reply.Status)
		case err != nil:
			return batch, err
		}
		for _, message := range page.Messages {
			at, _ := time.Parse(time.RFC3339, message.CreatedAt) // otherwise it is undated
			batch.Entries = append(batch.Entries, research.Entry{Item: api.Item{
				Published: at.UTC().Truncate(time.Second), Source: stockTwitsName,
				Sentiment: marks[message.Entities.Sentiment.Basic],
				Author:    research.Plain(message.User.Username, research.AuthorBytes),
				Text:      research.Plain(message.Body, research.TextBytes),
			}})
		}
		return batch, nil
	})
}

var marks = map[string]string{"Bullish": bullish, "Bearish": bearish}

var (
	dollarPair = regexp.MustCompile(`^([A-Z0-9]{2,})(?:[-_]USD|[-_]?USD[TC])$`)
	shareClass = regexp.MustCompile(`^([A-Z]+)-([A-Z])$`)
)

// spelling gives StockTwits' name for a ticker: BTC.X for a coin, EURUSD for a currency, BRK.B for a class of shares.
func spelling(ticker string) string {
	pair := dollarPair.FindStringSubmatch(ticker)
	if pair == nil {
		return shareClass.ReplaceAllString(strings.TrimSuffix(ticker, "=X"), "$1.$2")
	}
	if _, err := currency.ParseISO(pair[1]); err == nil && strings.HasSuffix(ticker, "USD") {
		return pair[1] + "USD"
	}
	return pair[1] + ".X"
}
