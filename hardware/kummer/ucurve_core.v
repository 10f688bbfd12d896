// A Kummer accelerator: a sequencer, the key register, CSWAP, and one or two clusters in lock-step.
//
// The host's memories are the program (0), each cluster's data, and then the key, a bit to a word.
// Only data can be read back.
`include "ucurve_config.vh"
`default_nettype none

module ucurve_core (
    input  wire        clk,
    input  wire        reset,
    input  wire        start,
    output wire        busy,
    input  wire [20:0] host_address,
    input  wire        host_write,
    input  wire [31:0] host_in,
    output wire [31:0] host_out
);
    localparam CLUSTERS = `UCURVE_CLUSTERS, CSWAP = `UCURVE_ADDSUBS + `UCURVE_MULTS;
    localparam WORD = `UCURVE_WORD_BITS, ADDRESS = `UCURVE_DATA_ADDRESS_BITS;
    localparam HOST_WORD = WORD > `UCURVE_INSTRUCTION_BITS ? WORD : `UCURVE_INSTRUCTION_BITS;
    localparam [1:0] PROGRAM_MEMORY = 0, KEY_MEMORY = `UCURVE_CLUSTERS + 1;

    wire [1:0]           memory;
    wire [15:0]          address;
    wire                 write;
    wire [HOST_WORD-1:0] word_in;
    wire [WORD-1:0]      word_out;

    ucurve_host #(.WORD_BITS(HOST_WORD)) host (
        .clk(clk), .busy(busy),
        .host_address(host_address), .host_write(host_write),
        .host_in(host_in), .host_out(host_out),
        .memory(memory), .address(address), .write(write),
        .word_in(word_in), .word_out({{(HOST_WORD-WORD){1'b0}}, word_out})
    );

    wire               advance, key_done, swap, reading, writing, first, subtract, cs1;
    wire [CSWAP:0]     unit;
    wire [ADDRESS-1:0] address_a, address_b;

    ucurve_sequencer sequencer (
        .clk(clk), .reset(reset), .start(start), .entry(host_in), .busy(busy),
        .host_write(write && memory == PROGRAM_MEMORY), .host_address(address),
        .host_word(word_in[`UCURVE_INSTRUCTION_BITS-1:0]),
        .advance(advance), .key_done(key_done),
        .reading(reading), .writing(writing), .first(first), .unit(unit),
        .subtract(subtract), .cs1(cs1), .address_a(address_a), .address_b(address_b)
    );

    ucurve_key key (
        .clk(clk), .busy(busy),
        .host_write(write && memory == KEY_MEMORY), .host_address(address), .host_bit(word_in[0]),
        .advance(advance), .done(key_done), .swap(swap)
    );

    wire [CLUSTERS*WORD-1:0] swap_a, swap_b, swapped, host_words;

    ucurve_cswap cswap (
        .clk(clk), .reading(reading && unit[CSWAP]), .first(first), .swap(swap), .cs1(cs1),
        .a(swap_a), .b(swap_b), .result(swapped)
    );

    genvar n;
    generate
        for (n = 0; n < CLUSTERS; n = n + 1) begin : clusters
            wire [WORD-1:0] word_a, word_b, computed;
            wire [WORD-1:0] result = unit[CSWAP] ? swapped[n*WORD +: WORD] : computed;
            wire            named = memory == n + 1 && {16'd0, address} < `UCURVE_DATA_DEPTH;
            reg             host_read = 1'b0;

            ucurve_data #(.CLUSTER(n)) data (
                .clk(clk),
                .write(busy ? writing : write && named),
                .address_a(busy ? address_a : address[ADDRESS-1:0]),
                .address_b(address_b),
                .word_in(busy ? result : word_in[WORD-1:0]),
                .word_a(word_a), .word_b(word_b)
            );
            ucurve_cluster cluster (
                .clk(clk), .reading(reading), .first(first), .unit(unit[CSWAP-1:0]),
                .subtract(subtract), .word_a(word_a), .word_b(word_b),
                .last_a(swap_a[n*WORD +: WORD]), .last_b(swap_b[n*WORD +: WORD]),
                .result_word(computed)
            );

            always @(posedge clk) host_read <= named && !write;
            assign host_words[n*WORD +: WORD] = host_read ? word_a : 0;
        end
    endgenerate

    // The first cluster's or the last's, which may be the same.
    assign word_out = host_words[0 +: WORD] | host_words[(CLUSTERS-1)*WORD +: WORD];
endmodule

`default_nettype wire
