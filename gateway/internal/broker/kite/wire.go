package kite

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/marketdata/india"
)

// moment is a time of Kite's, which is IST with no zone. One that cannot be read is zero, so that it fails no list.
type moment struct{ time.Time }

func (m *moment) UnmarshalJSON(text []byte) error {
	if at, err := time.ParseInLocation(`"`+time.DateTime+`"`, string(text), india.IST); err == nil && at.Year() > 1970 {
		m.Time = at.UTC()
	}
	return nil
}

// roundFloat takes the noise of Kite's floats off an amount.
func roundFloat(amount api.Decimal) api.Decimal { return amount.Round(6) }

func signOf(transaction string) api.Decimal {
	if transaction == "BUY" {
		return decimal.NewFromInt(1)
	}
	return decimal.NewFromInt(-1)
}

func sideOf(transaction string) api.Side {
	if transaction == "BUY" {
		return api.Buy
	}
	return api.Sell
}

func transactionOf(side api.Side) string {
	if side.Direction() == api.Long {
		return "BUY"
	}
	return "SELL"
}

// contract is what Kite nets by.
type contract struct {
	Exchange string `json:"exchange"`
	Name     string `json:"tradingsymbol"`
	Product  string `json:"product,omitempty"`
}

func (c contract) symbol() string { return c.Exchange + ":" + c.Name }

func (c contract) class() api.AssetClass {
	switch {
	case c.Exchange == "NSE" || c.Exchange == "BSE":
		return api.Stock
	case c.Exchange == "CDS" || c.Exchange == "BCD":
		return api.Forex
	case c.Exchange != "NFO" && c.Exchange != "BFO":
		return api.Commodity
	case strings.HasSuffix(c.Name, "FUT"):
		return api.Future
	}
	return api.Option
}

// isDerivative reports whether it is a future or option on a share or an index.
func (c contract) isDerivative() bool { return c.class() == api.Future || c.class() == api.Option }

// countsLots reports whether Kite's quantities are lots, whose size only a position's row gives.
func (c contract) countsLots() bool { return c.class() == api.Commodity || c.class() == api.Forex }

// asset is the same for a share on either exchange and in any series.
func (c contract) asset() string {
	if c.class() != api.Stock {
		return c.symbol()
	}
	name := c.Name
	for _, series := range []string{"-BE", "-BZ", "-SM", "-ST"} {
		name = strings.TrimSuffix(name, series)
	}
	return name
}

// positionID leaves the exchange out of a delivery, as Kite may list a holding under the one that it was not bought on.
func (c contract) positionID() string {
	if c.Product == delivery || c.Product == funded {
		return c.Product + ":" + c.asset()
	}
	return c.Product + ":" + c.symbol()
}

type order struct {
	contract
	ID           string      `json:"order_id"`
	Status       string      `json:"status"`
	Message      string      `json:"status_message"`
	Variety      string      `json:"variety"`
	Transaction  string      `json:"transaction_type"`
	Type         string      `json:"order_type"`
	Validity     string      `json:"validity"`
	Quantity     api.Decimal `json:"quantity"`
	Filled       api.Decimal `json:"filled_quantity"`
	Price        api.Decimal `json:"price"`
	TriggerPrice api.Decimal `json:"trigger_price"`
	AveragePrice api.Decimal `json:"average_price"`
	Tag          string      `json:"tag"`
	Tags         []string    `json:"tags"`
}

type trade struct {
	contract
	ID          string      `json:"trade_id"`
	OrderID     string      `json:"order_id"`
	Transaction string      `json:"transaction_type"`
	Quantity    api.Decimal `json:"quantity"`
	Price       api.Decimal `json:"average_price"`
	FilledAt    moment      `json:"fill_timestamp"`
	ExchangedAt moment      `json:"exchange_timestamp"`
}

type positionRow struct {
	contract
	Quantity     api.Decimal `json:"quantity"`
	Overnight    api.Decimal `json:"overnight_quantity"`
	Multiplier   api.Decimal `json:"multiplier"`
	AveragePrice api.Decimal `json:"average_price"`
	LastPrice    api.Decimal `json:"last_price"`
	ClosePrice   api.Decimal `json:"close_price"`
	BuyValue     api.Decimal `json:"buy_value"`
	SellValue    api.Decimal `json:"sell_value"`
	DayBuyValue  api.Decimal `json:"day_buy_value"`
	DaySellValue api.Decimal `json:"day_sell_value"`
}

type holdingRow struct {
	contract
	lot
	Unsettled  api.Decimal `json:"t1_quantity"`
	Pledged    api.Decimal `json:"collateral_quantity"`
	LastPrice  api.Decimal `json:"last_price"`
	ClosePrice api.Decimal `json:"close_price"`
	// Opening is what was carried into the day, settled or not.
	Opening api.Decimal `json:"opening_quantity"`
	// Authorised may be sold on the day AuthorisedOn, by a user without DDPI.
	Authorised   api.Decimal `json:"authorised_quantity"`
	AuthorisedOn moment      `json:"authorised_date"`
	Funded       struct {
		lot
		// Margin is the user's own money in it.
		Margin api.Decimal `json:"initial_margin"`
	} `json:"mtf"`
}

// lot is a part of a holding. Used was sold today. Kite does not say whether Quantity is net of it.
type lot struct {
	Quantity     api.Decimal `json:"quantity"`
	Used         api.Decimal `json:"used_quantity"`
	AveragePrice api.Decimal `json:"average_price"`
}

type segmentFunds struct {
	Net       api.Decimal `json:"net"`
	Available struct {
		Collateral api.Decimal `json:"collateral"`
		Adhoc      api.Decimal `json:"adhoc_margin"`
	} `json:"available"`
	Utilised struct {
		Span       api.Decimal `json:"span"`
		Exposure   api.Decimal `json:"exposure"`
		Unrealised api.Decimal `json:"m2m_unrealised"`
	} `json:"utilised"`
}

type gtt struct {
	Number    json.Number `json:"id"`
	Status    string      `json:"status"`
	CreatedAt moment      `json:"created_at"`
	UpdatedAt moment      `json:"updated_at"`
	Condition condition   `json:"condition"`
	Legs      []leg       `json:"orders"`
	Meta      struct {
		Reason string `json:"rejection_reason"`
	} `json:"meta"`
}

type condition struct {
	contract
	Triggers  []api.Decimal `json:"trigger_values"`
	LastPrice api.Decimal   `json:"last_price"`
}

type leg struct {
	contract
	Transaction string      `json:"transaction_type"`
	Type        string      `json:"order_type"`
	Quantity    api.Decimal `json:"quantity"`
	Price       api.Decimal `json:"price"`
	Result      *firing     `json:"result,omitempty"`
}

// firing is what became of a leg that was triggered.
type firing struct {
	At    moment `json:"timestamp"`
	Order struct {
		ID     string `json:"order_id"`
		Reason string `json:"rejection_reason"`
	} `json:"order_result"`
}

type quote struct {
	At           moment      `json:"timestamp"`
	TradedAt     moment      `json:"last_trade_time"`
	Last         api.Decimal `json:"last_price"`
	Volume       api.Decimal `json:"volume"`
	OpenInterest api.Decimal `json:"oi"`
	LowerCircuit api.Decimal `json:"lower_circuit_limit"`
	UpperCircuit api.Decimal `json:"upper_circuit_limit"`
	Day          struct {
		Open  api.Decimal `json:"open"`
		High  api.Decimal `json:"high"`
		Low   api.Decimal `json:"low"`
		Close api.Decimal `json:"close"` // of the day before
	} `json:"ohlc"`
	Depth struct { // the best of each side
		Buy  [1]level `json:"buy"`
		Sell [1]level `json:"sell"`
	} `json:"depth"`
}

type level struct {
	Price api.Decimal `json:"price"`
}
