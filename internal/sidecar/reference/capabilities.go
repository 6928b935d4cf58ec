package reference

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
)

const capabilitiesStart, capabilitiesEnd = "<!-- capabilities -->\n", "<!-- /capabilities -->"

// Column is what a driver can do for one kind of account or instrument.
type Column struct {
	Name string
	api.Capabilities
}

// features has a row's name, and what stands for true and false, for each field of api.Capabilities.
var features = map[string][3]string{
	"Hedging":        {"An opposite order", "opens a second position", "nets"},
	"Shorts":         {"Short positions", "yes", "no"},
	"StopOrders":     {"Stop orders", "yes", "no"},
	"StopLimit":      {"Stop-limit orders", "yes", "no"},
	"Day":            {"`tif: day`", "yes", "no"},
	"GTC":            {"`tif: gtc`", "yes", "no"},
	"IOC":            {"`tif: ioc`", "yes", "no"},
	"ModifyQuantity": {"Changing an order's quantity", "yes", "no"},
	"MultiLeg":       {"Several legs, all or none", "yes", "no"},
	"ReduceOnly":     {"Resting exits are kept in step by", "broker", "gateway"},
	"Stops":          {"A position's stop and target are held by", "broker", "gateway"},
	"GTT":            {"A trigger is held by", "broker", "gateway"},
	"OCO":            {"A one-cancels-other pair is held by", "broker", "gateway"},
}

// WithCapabilities returns a broker's page with the table between its markers rewritten.
func WithCapabilities(markdown string, columns []Column) (string, error) {
	before, rest, _ := strings.Cut(markdown, capabilitiesStart)
	_, after, found := strings.Cut(rest, capabilitiesEnd)
	if !found {
		return "", errors.New("the page lacks the markers of its capability table")
	}
	header := []string{"Feature"}
	for _, column := range columns {
		header = append(header, column.Name)
	}
	var rows [][]string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[api.Capabilities]()) {
		words, known := features[field.Name]
		if !known {
			return "", fmt.Errorf("the capability %s has no row", field.Name)
		}
		row := slices.Clone(words[:1])
		for _, column := range columns {
			word := words[2]
			if reflect.ValueOf(column.Capabilities).FieldByIndex(field.Index).Bool() {
				word = words[1]
			}
			row = append(row, word)
		}
		rows = append(rows, row)
	}
	p := &page{}
	p.table(header, rows)
	p.block(
		"This table is generated from the driver. What it lacks is refused before anything is sent. " +
			"What the gateway holds works only while a gateway runs.")
	return before + capabilitiesStart + p.String() + "\n" + capabilitiesEnd + after, nil
}
