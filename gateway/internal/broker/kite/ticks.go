package kite

import (
	"encoding/binary"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/marketdata/india"
)

// The lengths of a packet in full mode, and the offsets of its fields, in bytes.
const (
	fullLength, fullIndexLength = 184, 32

	lastOffset, indexTimeOffset = 4, 28
	timeOffset                  = 60
	bidOffset, askOffset        = 68, 128
)

// packet is one instrument's tick: a row of big-endian 32-bit numbers, the first of which is its token.
type packet []byte

// splitPackets returns those of a binary message that are in full mode. A message is a 16-bit count, and then each
// packet after its 16-bit length. A heartbeat is a single byte.
func splitPackets(message []byte) (packets []packet) {
	for rest := message[min(2, len(message)):]; len(rest) >= 2; {
		length := int(binary.BigEndian.Uint16(rest))
		if len(rest) < 2+length {
			break
		}
		if length == fullLength || length == fullIndexLength {
			packets = append(packets, rest[2:2+length])
		}
		rest = rest[2+length:]
	}
	return packets
}

func (p packet) token() uint32 { return binary.BigEndian.Uint32(p) }

func (p packet) field(offset int) int64 { return int64(binary.BigEndian.Uint32(p[offset:])) }

// quote lacks its symbol. Prices are in paise, or for currencies in ten-millionths of a rupee.
func (p packet) quote(exchange string) (quote api.Quote, ok bool) {
	exponent := int32(-2)
	if exchange == "CDS" {
		exponent = -7
	}
	price := func(offset int) api.Decimal { return decimal.New(p.field(offset), exponent) }
	prices, at := india.Prices{Last: price(lastOffset)}, p.field(indexTimeOffset)
	if len(p) == fullLength {
		prices.Bid, prices.Ask, at = price(bidOffset), price(askOffset), p.field(timeOffset)
	}
	return prices.Quote("", source, time.Unix(at, 0)), prices.Last.IsPositive() && at > 0
}
