// MUL by fast reduction, up to its last step: the modular addition of a sum and a correction.
//
// The product goes to the first two scratch slots of the result's bank, and the folded sum to the
// third. The commands and the correction come from the other bank.
`include "ucurve_config.vh"
`default_nettype none

module ucurve_solinas (
    input  wire                            clk,
    input  wire                            reset,
    input  wire                            start,
    input  wire                            result_bank, a_bank, b_bank,
    input  wire [`UCURVE_ADDRESS_BITS-1:0] a_address, b_address,

    output wire [`UCURVE_ADDRESS_BITS:0]   x_place, y_place, z_place,
    input  wire [`UCURVE_WORD_BITS-1:0]    x, y, z,
    output wire                            write,
    output wire [`UCURVE_ADDRESS_BITS-1:0] write_address,
    output wire [`UCURVE_WORD_BITS-1:0]    write_word,

    output wire                            done,
    output wire [`UCURVE_ADDRESS_BITS-1:0] sum_address,
    output wire [`UCURVE_ADDRESS_BITS-1:0] sum_words,  // those above count as zero
    output reg  [`UCURVE_ADDRESS_BITS-1:0] correction_address,
    output wire [`UCURVE_CYCLE_BITS-1:0]   commands
);
    localparam W = `UCURVE_WORD_BITS, A = `UCURVE_ADDRESS_BITS;
    localparam [A-1:0] WORDS = `UCURVE_WORDS;
    localparam [A-1:0] PRODUCT = `UCURVE_SCRATCH_ADDRESS, SUM = PRODUCT + WORDS + WORDS;
    localparam [A-1:0] COMMANDS = `UCURVE_COMMANDS_ADDRESS;
    localparam [A-1:0] ZERO_CORRECTION = `UCURVE_ZERO_CORRECTION_ADDRESS;

    wire [A-1:0] a_index, b_index, product_index;
    wire [W-1:0] product_word;
    wire         product_write, multiplied;

    ucurve_product multiplier (
        .clk(clk), .reset(reset), .start(start),
        .i(a_index), .j(b_index), .a_i(x), .b_j(y),
        .write(product_write), .write_index(product_index), .write_word(product_word),
        .done(multiplied)
    );

    wire [A-1:0] command_index, i, ii, v;
    wire [W-1:0] sum_word;
    wire         sum_write;

    ucurve_reducer reducer (
        .clk(clk), .reset(reset), .start(multiplied),
        .command_index(command_index), .command_word(z), .i(i), .ii(ii), .c_i(x), .c_ii(y),
        .write(sum_write), .words(sum_words), .write_word(sum_word),
        .done(done), .v(v), .commands(commands)
    );

    reg reducing;

    always @(posedge clk) begin
        reducing <= !start && (multiplied || reducing);
        if (done) correction_address <= ZERO_CORRECTION + v * WORDS;
    end

    assign x_place = reducing ? {result_bank, PRODUCT + i} : {a_bank, a_address + a_index};
    assign y_place = reducing ? {result_bank, PRODUCT + ii} : {b_bank, b_address + b_index};
    // Until its turn, z keeps out of the way of x and y.
    assign z_place = {!x_place[A], COMMANDS + command_index};

    assign write = product_write || sum_write;
    assign write_address = reducing ? SUM + sum_words : PRODUCT + product_index;
    assign write_word = reducing ? sum_word : product_word;
    assign sum_address = SUM;
endmodule

`default_nettype wire
