package reference

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/tickside/tickside/api"
)

// Broker is a driver's name, and its capability table.
type Broker struct {
	Name    string
	Columns []Column
}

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

// Capabilities returns the page that says what each broker supports.
func Capabilities(brokers []Broker) (string, error) {
	p := &page{}
	p.WriteString("# What each broker supports\n")
	p.block("These tables are generated from the drivers. An order that needs something your broker lacks is refused " +
		"before anything is sent. Whatever the gateway holds works only while a gateway is running.")
	for _, broker := range brokers {
		p.block("## " + broker.Name)
		if err := p.capabilityTable(broker.Columns); err != nil {
			return "", err
		}
	}
	return p.String(), nil
}

func (p *page) capabilityTable(columns []Column) error {
	header := []string{"Feature"}
	for _, column := range columns {
		header = append(header, column.Name)
	}
	var rows [][]string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[api.Capabilities]()) {
		words, known := features[field.Name]
		if !known {
			return fmt.Errorf("the capability %s has no row", field.Name)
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
	p.table(header, rows)
	return nil
}
