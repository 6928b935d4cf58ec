// Package mt4 trades a MetaTrader 4 account through the files of the DWX Connect Expert Advisor (EA).
package mt4

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/metatrader"
	"github.com/tickside/tickside/gateway/internal/broker/notes"
	"github.com/tickside/tickside/gateway/internal/lease"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
	"github.com/tickside/tickside/gateway/internal/recording"
	"github.com/tickside/tickside/gateway/internal/timezone"
	"github.com/tickside/tickside/gateway/internal/upstream"
	"github.com/tickside/tickside/internal/platform/spelling"
)

const service, driverName = "MetaTrader 4", "mt4"

// Settings are an account's keys in the config.
type Settings struct {
	// Dir is the terminal's MQL4/Files/DWX.
	Dir string `config:"dir,required"`
	// Login ties Practice and the ledger to one account, as a terminal can be switched to another.
	Login    string        `config:"login,required"`
	Zone     timezone.Zone `config:"timezone,required"`
	Practice bool          `config:"practice"`
	// Symbols are by the broker's own spelling.
	Symbols map[string]Contract `config:"symbols,required"`
}

// Contract holds the terms of a symbol, none of which the EA tells. Quantities are in units.
type Contract struct {
	AssetClass   string      `config:"assetClass,required"`
	Currency     string      `config:"currency,required"`
	BaseCurrency string      `config:"baseCurrency"`
	Tick         api.Decimal `config:"tick,required"`
	Pip          api.Decimal `config:"pip"`
	LotSize      api.Decimal `config:"lotSize,required"`
	Step         api.Decimal `config:"step,required"`
	MinQuantity  api.Decimal `config:"minQuantity"`
	Leverage     api.Decimal `config:"leverage,required"`
}

// Driver is one account. What it must remember of orders is in the EA's folder.
type Driver struct {
	settings Settings
	// instruments are by symbol, in capitals.
	instruments map[string]api.Instrument
	now         func() time.Time
	guard       *metatrader.PositionGuard
	// historyDays is how far back the first read of fills goes, if all of the history has proved too slow to read.
	historyDays notes.Store[int64]
	// lock gives one process at a time the use of the EA.
	lock *lease.Lock
	// pricing lets one request for prices at a time queue for the EA, so that an exit never waits behind a scan.
	pricing chan struct{}
	// poll is the wait between polls of a file; timeout bounds one session with the EA.
	poll, timeout time.Duration
	recording     recording.Track
}

var (
	_ broker.Broker      = (*Driver)(nil)
	_ broker.Preflighter = (*Driver)(nil)
	_ remote.Source      = (*Driver)(nil)
)

var (
	// symbolForm leaves out the EA's separators, which it cannot escape.
	symbolForm   = regexp.MustCompile(`^[\w.#+!$&@/()\[\]-]{1,31}$`)
	loginForm    = regexp.MustCompile(`^[1-9]\d*$`)
	currencyForm = regexp.MustCompile(`^[A-Z]{3,5}$`)
	// The EA writes lots with two decimal places, and prices with five.
	finestLot, finestTick = decimal.New(1, -2), decimal.New(1, -5)
)

// New checks the settings. It touches no file.
func New(settings Settings, env upstream.Env) (*Driver, error) {
	switch {
	case !filepath.IsAbs(settings.Dir):
		return nil, errors.New("dir must be the full path of the terminal's MQL4/Files/DWX folder")
	case !loginForm.MatchString(settings.Login):
		return nil, errors.New("login must be the account's number")
	case len(settings.Symbols) == 0:
		return nil, errors.New("symbols must give the contract terms of at least one symbol")
	}
	d := &Driver{
		settings: settings, instruments: map[string]api.Instrument{}, now: env.Now,
		lock:        lease.New(lease.Options{Dir: filepath.Join(settings.Dir, ownFolder), Name: "turn"}),
		guard:       metatrader.NewPositionGuard(service, driverName, env),
		historyDays: notes.Store[int64]{Database: env.Store, Driver: driverName, Account: env.Key},
		pricing:     make(chan struct{}, 1),
		poll:        5 * time.Millisecond, timeout: 7 * time.Second,
	}
	d.recording = track(settings, env)
	for symbol, contract := range settings.Symbols {
		if !symbolForm.MatchString(symbol) {
			return nil,
				errors.New("symbols has a name that the Expert Advisor cannot be sent; use ASCII with no space, " +
					"comma, quote, bar or backslash")
		}
		if _, repeated := d.instruments[strings.ToUpper(symbol)]; repeated {
			return nil, fmt.Errorf("symbols.%s is given twice; symbols are case-insensitive", symbol)
		}
		if problem := contract.problem(); problem != "" {
			return nil, fmt.Errorf("symbols.%s: %s", symbol, problem)
		}
		d.instruments[strings.ToUpper(symbol)] = api.Instrument{
			Symbol: symbol, AssetClass: api.AssetClass(contract.AssetClass), Currency: contract.Currency,
			BaseCurrency: contract.BaseCurrency,
			Tick:         contract.Tick, Pip: contract.pip(), LotSize: contract.LotSize, Step: contract.Step,
			MinQuantity: decimal.Max(contract.MinQuantity, contract.Step), Leverage: contract.Leverage,
			Hours: "unknown", Source: "mt4",
			MarketHours: metatrader.Calendar(api.AssetClass(contract.AssetClass)).Description(),
		}
	}
	return d, nil
}

func (c Contract) problem() string {
	switch api.AssetClass(c.AssetClass) {
	case api.Forex, api.Commodity, api.Crypto, api.Index, api.Stock:
	default:
		return "assetClass must be forex, commodity, crypto, index or stock"
	}
	switch {
	case !currencyForm.MatchString(c.Currency) || c.BaseCurrency != "" && !currencyForm.MatchString(c.BaseCurrency):
		return "a currency must be a code in capitals, such as USD"
	case !decimal.Min(c.Tick, c.LotSize, c.Step).IsPositive():
		return "tick, lotSize and step must be above 0"
	case c.Leverage.LessThan(decimal.NewFromInt(1)):
		return "leverage must be 1 or more"
	case !c.Tick.Mod(finestTick).IsZero():
		return "tick must be a multiple of 0.00001, as the Expert Advisor writes no finer price"
	case !c.Step.Mod(c.LotSize.Mul(finestLot)).IsZero():
		return "step is in units, and must be a multiple of a hundredth of lotSize, as the Expert Advisor writes no " +
			"finer size"
	case !c.MinQuantity.Mod(c.Step).IsZero():
		return "minQuantity is in units, and must be a multiple of step"
	}
	return ""
}

// pip is 0, for unknown, unless it is given or the symbol is a currency pair.
func (c Contract) pip() api.Decimal {
	if c.Pip.IsPositive() || api.AssetClass(c.AssetClass) != api.Forex {
		return c.Pip
	}
	_, fraction, _ := strings.Cut(c.Tick.String(), ".")
	return metatrader.Pip(int32(len(fraction)))
}

func (d *Driver) instrument(symbol string) (api.Instrument, error) {
	instrument, ok := d.instruments[strings.ToUpper(symbol)]
	if !ok {
		return instrument, api.Errorf(api.UnknownSymbol,
			"%s does not report the contract specifications of %q; add it to the account's symbols in the "+
				"config", service,
			api.Excerpt(symbol)).Suggesting(spelling.NearSymbols(symbol, slices.Collect(maps.Keys(d.instruments))))
	}
	return instrument, nil
}

// units is 0 for a symbol that is not in the config.
func (d *Driver) units(t ticket) api.Decimal {
	return t.Lots.Mul(d.instruments[strings.ToUpper(t.Symbol)].LotSize)
}

// Mode is live unless the config says otherwise, as the EA does not tell.
func (d *Driver) Mode() api.Mode {
	if d.settings.Practice {
		return api.Practice
	}
	return api.Live
}

// Capabilities are the same for every asset class.
func (*Driver) Capabilities(api.AssetClass) api.Capabilities {
	return api.Capabilities{Hedging: true, Shorts: true, StopOrders: true, GTC: true, Stops: true}
}

// PollEvery is slow enough to leave the EA mostly free. Stops are at the broker, and do not wait for it.
func (*Driver) PollEvery() time.Duration { return 2 * time.Second }

// Release has nothing to drop: no file stays open between calls.
func (*Driver) Release() {}
