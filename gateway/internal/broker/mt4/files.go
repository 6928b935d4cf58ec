package mt4

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/recording"
)

// The EA's output.
const (
	ordersFile   = "DWX_Orders.txt"
	messagesFile = "DWX_Messages.txt"
	pricesFile   = "DWX_Market_Data.txt"
	barsFile     = "DWX_Historic_Data.txt"
	tradesFile   = "DWX_Historic_Trades.txt"
)

// balanceEntry is the type that the EA gives a deposit, a credit, a fee and the like.
const balanceEntry = "unknown"

// serverTime is seconds on the broker's clock; see timezone.Zone.
type serverTime int64

func (w *serverTime) UnmarshalText(text []byte) error {
	layout := "2006.01.02 15:04:05"
	if len(text) < len(layout) {
		layout = "2006.01.02 15:04"
	}
	at, err := time.Parse(layout, string(text))
	*w = serverTime(at.Unix())
	return err
}

func (d *Driver) utc(w serverTime) int64 { return d.settings.Zone.Unix(int64(w)) }

type accountInfo struct {
	Number     int64       `json:"number"`
	Currency   string      `json:"currency"`
	FreeMargin api.Decimal `json:"free_margin"`
	Balance    api.Decimal `json:"balance"`
	Equity     api.Decimal `json:"equity"`
}

func (a accountInfo) marginUsed() api.Decimal { return a.Equity.Sub(a.FreeMargin).Round(2) }

// ticket is a pending order, a position, or what has become of one.
type ticket struct {
	Number     int64       `json:"-"`
	Magic      int64       `json:"magic"`
	Symbol     string      `json:"symbol"`
	Type       string      `json:"type"`
	Lots       api.Decimal `json:"lots"`
	OpenPrice  api.Decimal `json:"open_price"`
	OpenTime   serverTime  `json:"open_time"`
	ClosePrice api.Decimal `json:"close_price"`
	CloseTime  serverTime  `json:"close_time"`
	Stop       api.Decimal `json:"SL"`
	Target     api.Decimal `json:"TP"`
	Pnl        api.Decimal `json:"pnl"`
	Commission api.Decimal `json:"commission"` // below 0 when charged
	Swap       api.Decimal `json:"swap"`
	Comment    string      `json:"comment"`
}

func (t ticket) traded() bool  { return t.Type == "buy" || t.Type == "sell" }
func (t ticket) working() bool { return !t.traded() && t.CloseTime == 0 }

func (t ticket) side() api.Side {
	if strings.HasPrefix(t.Type, "buy") {
		return api.Buy
	}
	return api.Sell
}

func idOf(number int64) string { return strconv.FormatInt(number, 10) }

// inOrder lists tickets by number, without deposits and the like.
func inOrder(byNumber map[int64]ticket) (tickets []ticket) {
	for number, t := range byNumber {
		t.Number = number
		if t.Type != balanceEntry {
			tickets = append(tickets, t)
		}
	}
	slices.SortFunc(tickets, func(a, b ticket) int { return cmp.Compare(a.Number, b.Number) })
	return tickets
}

func (t *session) readOrders() error {
	var file struct {
		Account *accountInfo     `json:"account_info"`
		Orders  map[int64]ticket `json:"orders"`
	}
	switch err := t.read(ordersFile, &file); {
	case err != nil:
		return err
	case file.Account == nil || file.Orders == nil:
		return broker.Unavailable(service+" wrote no account in %s; install the current DWX Connect Expert Advisor",
			ordersFile)
	case file.Account.Number == 0 || file.Account.Currency == "":
		return broker.Unavailable(service + " is not logged in; log in again in the terminal")
	case idOf(file.Account.Number) != t.settings.Login:
		return broker.Unavailable(service +
			" is logged in to a different account from the config's login; switch it back in the terminal")
	}
	t.account, t.open = *file.Account, inOrder(file.Orders)
	return nil
}

// read decodes one of the EA's files, again if need be, as it rewrites them in place.
func (t *session) read(name string, into any) error {
	ctx, cancel := context.WithTimeout(t.ctx, t.timeout/4)
	defer cancel()
	var err error
	t.await(ctx, func() bool {
		var text []byte
		text, err = os.ReadFile(t.path(name))
		if err == nil {
			if !json.Valid(text) {
				text = blankUnescaped(text)
			}
			t.record(recording.Exchange{Method: recording.ReadFile, Path: name, Reply: string(text)})
			err = json.Unmarshal(text, into)
		}
		return err == nil || errors.Is(err, fs.ErrNotExist)
	})
	if err != nil {
		return broker.Unavailable(service+" left %s unreadable: %s", name, api.Excerpt(err.Error()))
	}
	return nil
}

// readIfAny is for a file that the EA writes only once it has something to say.
func (t *session) readIfAny(name string, into any) error {
	if _, err := os.Stat(t.path(name)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return t.read(name, into)
}

var (
	// freeText finds a value that people write, by what follows it.
	freeText  = regexp.MustCompile(`(?s)("(?:name|comment)": ")(.*?)(", "number": |"\}, "\d+": \{"magic"|"\}+\s*$)`)
	unescaped = regexp.MustCompile(`["\\\x00-\x1f]`)
)

// blankUnescaped blanks what the EA fails to escape. Otherwise one quote in a comment would block every exit.
func blankUnescaped(text []byte) []byte {
	return freeText.ReplaceAllFunc(text, func(match []byte) []byte {
		parts := freeText.FindSubmatch(match)
		return slices.Concat(parts[1], unescaped.ReplaceAll(parts[2], []byte(" ")), parts[3])
	})
}
