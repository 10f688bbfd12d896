// The MicroECC core in the bench: its input stream, what it sends, and the trace.
localparam W = `UCURVE_WORD_BITS, WORDS = `UCURVE_WORDS, E = `UCURVE_ELEMENT_BITS;

wire         stream_read, stream_write;
wire [W-1:0] stream_in, stream_out;

ucurve_core core (
    .clk(clk), .reset(reset), .start(start), .busy(busy),
    .host_address(host_address), .host_write(host_write), .host_in(host_in), .host_out(host_out),
    .stream_read(stream_read), .stream_in(stream_in),
    .stream_write(stream_write), .stream_out(stream_out)
);

// The input stream is a ring of 64-bit pieces, and each element begins a new one.
localparam PIECES = (E + 63) / 64, RING = 1 << 16;

reg [63:0] ring [0:RING-1];
integer    pieces_fed = 0, pieces_taken = 0, words_taken = 0;
reg        was_busy = 1'b0;

task feed(input [63:0] port, input [63:0] value);
    if (pieces_fed - pieces_taken == RING) begin
        $display("the input stream holds no more than %0d values of 64 bits", RING);
        $display("FAIL");
        $finish;
    end else begin
        ring[pieces_fed % RING] = value;
        pieces_fed = pieces_fed + 1;
    end
endtask

// Past the stream's end, IN reads zeros.
function [64*PIECES-1:0] element_from(input integer first_piece);
    integer n;
    for (n = 0; n < PIECES; n = n + 1)
        element_from[64*n +: 64]
            = first_piece + n < pieces_fed ? ring[(first_piece + n) % RING] : 64'd0;
endfunction

reg [64*PIECES-1:0] incoming = 0;
assign stream_in = incoming[W*words_taken +: W];

always @(posedge clk) begin
    was_busy <= busy;
    if (start) begin
        incoming <= element_from(pieces_taken);
    end else if (was_busy && !busy) begin
        pieces_taken <= pieces_fed;
        words_taken <= 0;
    end else if (stream_read && words_taken == WORDS - 1) begin
        incoming <= element_from(pieces_taken + PIECES);
        pieces_taken <= pieces_taken + PIECES;
        words_taken <= 0;
    end else if (stream_read) begin
        words_taken <= words_taken + 1;
    end
end

reg [E-1:0] outgoing = 0;
integer     words_sent = 0;

always @(posedge clk) begin
    if (words_sent == WORDS) $display("sent %0h", outgoing);
    if (words_sent == WORDS || !busy) words_sent <= 0;
    if (stream_write) begin
        outgoing[W*words_sent +: W] <= stream_out;
        words_sent <= words_sent + 1;
    end
end

function [E-1:0] element_at(input in_b, input [`UCURVE_ADDRESS_BITS-1:0] slot_address);
    integer n;
    reg [`UCURVE_ADDRESS_BITS-1:0] at;
    begin
        at = slot_address;
        for (n = 0; n < WORDS; n = n + 1) begin
            element_at[W*n +: W] = in_b ? core.banks.bank_b.words[at] : core.banks.bank_a.words[at];
            at = at + 1'b1;
        end
    end
endfunction

// A step is printed in the cycle after its last: its words are written, and it is still decoded.
reg [63:0]                step_cycle = 64'd0;
reg [`UCURVE_PC_BITS-1:0] step_address = 0;
reg                       stepped = 1'b0;

always @(posedge clk) begin
    stepped <= core.sequencer.finishing && !reset;
    if (core.fetched) {step_cycle, step_address} <= {cycle, core.sequencer.address};
    if (stepped && tracing) begin
        $write("step %0h %0h", step_cycle, step_address);
        if (core.alu.has_result)
            $write(" %0h", element_at(core.alu.result_bank, core.alu.result_address));
        if (core.alu.is_test) $write(" %0h", core.flag);
        if (core.alu.is_out) $write(" %0h", outgoing);
        $write("\n");
    end
end

// For the waves: the address of the instruction at work.
wire [`UCURVE_PC_BITS-1:0] pc = core.sequencer.address;
