// Command baseline is the yardstick of the compute benchmark. It decodes each
// request and encodes one fixed reply with encoding/json, and computes nothing.
package main

import (
	"bytes"
	"encoding/json"
	"log"
	"net/http"
	"os"

	"github.com/tickside/tickside/internal/bench"
)

type request struct {
	Symbol    string `json:"symbol"`
	Timeframe string `json:"timeframe"`
	Bars      []struct {
		Time   int64   `json:"time"`
		Open   float64 `json:"open"`
		High   float64 `json:"high"`
		Low    float64 `json:"low"`
		Close  float64 `json:"close"`
		Volume float64 `json:"volume"`
	} `json:"bars"`
	Indicators map[string]bool `json:"indicators"`
}

type series []*float64

type reply struct {
	Symbol    string `json:"symbol"`
	Timeframe string `json:"timeframe"`
	Candles   int    `json:"candles"`

	RSI, EMA, SMA, ATR, OBV, VWAP series `json:",omitempty"`

	MACD   *struct{ MACD, Signal, Hist series }   `json:",omitempty"`
	BBands *struct{ Upper, Middle, Lower series } `json:",omitempty"`
	Stoch  *struct{ K, D series }                 `json:",omitempty"`
	ADX    *struct{ ADX, DIPlus, DIMinus series } `json:",omitempty"`

	OrderBlocks []struct {
		zone
		MitigatedWick, MitigatedClose     bool
		MitigatedWickAt, MitigatedCloseAt *int64
		TouchCount                        int
		TouchEvents                       []int
	} `json:",omitempty"`
	FVG      []zone `json:",omitempty"`
	BosChoch []struct {
		stamps
		Event, Direction string
		Level            float64
		BrokenAt         int64
	} `json:",omitempty"`
	SwingLevels []struct {
		stamps
		Type  string
		Level float64
	} `json:",omitempty"`
	SRLevels []struct {
		Type               string
		Level, DistancePct float64
		Touches            int
	} `json:",omitempty"`
	Liquidity []struct {
		Idx, Time, Liquidity, End, Swept int64
		Level                            float64
	} `json:",omitempty"`
	RecentRange *struct{ High, Low, PeriodHigh, PeriodLow float64 } `json:",omitempty"`
}

type stamps struct{ Time, OriginAt, ConfirmedAt, ObservedAsOf int64 }

type zone struct {
	stamps
	Type                     string
	Top, Bottom, DistancePct float64
	CandleIdx                int
}

// Its one argument is a file that holds the reply.
func main() {
	text, err := os.ReadFile(os.Args[1])
	must(err)
	var fixed reply
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	must(decoder.Decode(&fixed))

	must(bench.ServePeer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		must(json.NewDecoder(r.Body).Decode(new(request)))
		must(json.NewEncoder(w).Encode(&fixed))
	})))
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
