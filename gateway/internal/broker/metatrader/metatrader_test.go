package metatrader_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker/metatrader"
)

var dec = decimal.RequireFromString

// The hashes are FNV-1a's published test vectors.
func TestMagicNeverChanges(t *testing.T) {
	for id, hash := range map[string]int64{"": 0x811c9dc5, "a": 0xe40c292c, "foobar": 0xbf9cf968} {
		if got, want := metatrader.Magic(id), hash%(1<<31-1)+1; got != want {
			t.Errorf("Magic(%q) = %d, want %d", id, got, want)
		}
	}
}

func TestClientIDNeedsItsMagic(t *testing.T) {
	const id = "TABCDEFGH2345"
	magic := metatrader.Magic(id)
	for comment, want := range map[string]string{
		id: id, id + "[sl]": id, id[:12]: "", "Request executed": "", "TABCDEFGH2346": "",
	} {
		if got := metatrader.ClientID(magic, comment); got != want {
			t.Errorf("the comment %q gives %q, want %q", comment, got, want)
		}
	}
}

func TestLotsAreExact(t *testing.T) {
	forex := metatrader.Contract{Size: dec("100000"), Step: dec("0.01")}
	if lots, err := forex.Lots(dec("29000")); err != nil || lots.String() != "0.29" {
		t.Errorf("29000 units are %s lots (%v), want 0.29", lots, err)
	}
	for _, units := range []string{"0", "-1000", "999", "1500", "1000.0000000000000000001"} {
		if lots, err := forex.Lots(dec(units)); !api.HasCode(err, api.BrokerRejected) {
			t.Errorf("%s units gave %s lots and %v", units, lots, err)
		}
	}
	if _, err := (metatrader.Contract{}).Lots(dec("1")); err == nil {
		t.Error("an unknown contract gave lots")
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		contract := metatrader.Contract{
			Size: decimal.New(1+random.Int64N(5000), random.Int32N(5)-2),
			Step: decimal.New(1+random.Int64N(5), -random.Int32N(4)),
		}
		want := contract.Step.Mul(decimal.NewFromInt(1 + random.Int64N(1e6)))
		if got, err := contract.Lots(contract.Units(want)); err != nil || !got.Equal(want) {
			t.Fatalf("%+v: %s lots came back as %s (%v)", contract, want, got, err)
		}
	}
}

func TestPip(t *testing.T) {
	for digits, want := range map[int32]string{2: "0.01", 3: "0.01", 4: "0.0001", 5: "0.0001"} {
		if got := metatrader.Pip(digits); got.String() != want {
			t.Errorf("with %d digits a pip is %s, want %s", digits, got, want)
		}
	}
}

func TestNatives(t *testing.T) {
	for _, c := range []struct {
		platform metatrader.Platform
		hours    int64
		want     string
	}{
		{metatrader.MT4, 4, "M1 M5 M15 M30 H1 H4 D1"},
		{metatrader.MT4, 8, "M1 M5 M15 M30 H1 D1"},
		{metatrader.MT5, 8, "M1 M2 M3 M4 M5 M6 M10 M12 M15 M20 M30 H1 H8 D1"},
	} {
		var names []string
		for _, native := range c.platform.Natives(api.Timeframe{Seconds: c.hours * api.Hour}) {
			names = append(names, native.Name)
		}
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("for %d hours: %s, want %s", c.hours, got, c.want)
		}
	}
}
