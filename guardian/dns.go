package guardian

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"time"

	"golang.org/x/net/dns/dnsmessage"
)

const (
	dnsPort    = 53
	plainUDP   = 512  // bytes in a reply without EDNS
	largestUDP = 4096 // and with it; also the largest query
	largestTCP = 65535
	dnsTTL     = 30 // seconds
	dnsIdle    = 10 * time.Second
)

// Resolve answers a DNS query that came over UDP. It returns nil if there is to be no reply.
func (g *Guardian) Resolve(ctx context.Context, query []byte) []byte {
	return g.reply(ctx, query, false)
}

// serveDNS answers queries over TCP, where each message follows its length.
func (g *Guardian) serveDNS(client net.Conn) {
	if client == nil {
		return
	}
	defer client.Close()
	for client.SetDeadline(time.Now().Add(dnsIdle)) == nil {
		var size uint16
		if binary.Read(client, binary.BigEndian, &size) != nil || size > largestUDP {
			return
		}
		query := make([]byte, size)
		if _, err := io.ReadFull(client, query); err != nil {
			return
		}
		reply := g.reply(g.life, query, true)
		if reply == nil {
			return
		}
		if _, err := client.Write(
			append(binary.BigEndian.AppendUint16(nil, uint16(len(reply))), reply...),
		); err != nil {
			return
		}
	}
}

func (g *Guardian) reply(ctx context.Context, query []byte, overTCP bool) []byte {
	g.config.Refresh()
	var parser dnsmessage.Parser
	header, err := parser.Start(query)
	if err != nil || header.Response {
		return nil
	}
	reply := dnsmessage.Message{Header: dnsmessage.Header{
		ID:                 header.ID,
		OpCode:             header.OpCode,
		Response:           true,
		RecursionDesired:   header.RecursionDesired,
		RecursionAvailable: true,
	}}
	limit := plainUDP
	switch question, err := parser.Question(); {
	case err != nil:
		reply.RCode = dnsmessage.RCodeFormatError
	case header.OpCode != 0 || question.Class != dnsmessage.ClassINET:
		reply.Questions, reply.RCode = []dnsmessage.Question{question}, dnsmessage.RCodeNotImplemented
	default:
		reply.Questions, limit = []dnsmessage.Question{question}, offeredSize(&parser)
		var records []dnsmessage.ResourceBody
		records, reply.RCode = g.answer(ctx, question)
		for _, body := range records {
			head := dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class, TTL: dnsTTL}
			reply.Answers = append(reply.Answers, dnsmessage.Resource{Header: head, Body: body})
		}
	}
	if overTCP {
		limit = largestTCP
	}
	return pack(reply, limit)
}

// offeredSize returns how large a reply the client takes over UDP.
func offeredSize(parser *dnsmessage.Parser) int {
	if parser.SkipAllQuestions() == nil && parser.SkipAllAnswers() == nil && parser.SkipAllAuthorities() == nil {
		if head, err := parser.AdditionalHeader(); err == nil && head.Type == dnsmessage.TypeOPT {
			return min(max(int(head.Class), plainUDP), largestUDP)
		}
	}
	return plainUDP
}

func pack(reply dnsmessage.Message, limit int) []byte {
	data, err := reply.Pack()
	switch {
	case err != nil:
		reply.RCode = dnsmessage.RCodeServerFailure
	case len(data) > limit:
		reply.Truncated = true
	default:
		return data
	}
	reply.Answers = nil
	data, _ = reply.Pack() // nil, and so no reply, if the question itself cannot be written back
	return data
}
