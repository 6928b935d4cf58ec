package decimal_test

import (
	"encoding/json"
	"testing"

	library "github.com/shopspring/decimal"

	"github.com/tickside/tickside/api"
)

func TestOurDecimalsAreBareNumbersAndTheLibrarysAreUntouched(t *testing.T) {
	const digits = "-12345678901234567890.000000000000000001"
	const document = `{"Ours":` + digits + `,"Theirs":"` + digits + `"}`
	var both struct {
		Ours   api.Decimal
		Theirs library.Decimal
	}
	if err := json.Unmarshal([]byte(document), &both); err != nil {
		t.Fatal(err)
	}
	if got, err := json.Marshal(both); err != nil || string(got) != document {
		t.Errorf("got %s (%v), want %s", got, err, document)
	}
}
